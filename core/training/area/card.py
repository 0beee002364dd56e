"""The words on the scan area network's card."""

SUMMARY = "Finds the scans on a screen or in a film of one, and which way up they are."

METHOD = (
    "A small U-Net reads a 128×128 picture. For each of 32×32 cells it says whether the cell lies "
    "in a scan, where in that scan, and which way the probe faces. A fan or rectangle is fitted to "
    "the answer and then moved onto the picture's own edges.",
    "It learns from composites whose answer is exact. Real and simulated echoes are drawn into "
    "convex, sector and linear shapes, alone or in pairs, on made-up screens. Four in ten are then "
    "filmed by a made-up camera, with a room, a bezel, glare, keystone and roll.",
    "The figures are for the whole finder, on new composites made from patients that it did not "
    "train on. The composites come from the generator that it trained on, so they are no evidence "
    "about real cameras. They also guided development. Distances are in beam coordinates, 0 to 1.",
)

KNOWN_FAILURES = (
    "No real film of a scanner's screen was available to train or test on.",
    "Where lung is as black as the backdrop, the beam's edge cannot be seen and is estimated.",
    "A rectangular scan has no shape to tell its top by, so only its echoes say which way is up.",
    "A sharp reflection over the scan is not removed; only smooth glare is.",
)
