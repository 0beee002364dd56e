"""The recipes that `lungline train` offers, by finding and name. The first is the default."""

from dataclasses import replace

from lungline.core.clinical.findings import Finding

from .b_lines import paper_recipe
from .b_lines.figures import line_figures
from .b_lines.recipe import BLineCurriculum
from .consolidation.figures import consolidation_figures
from .consolidation.recipe import ConsolidationCurriculum
from .shared.clip_picker import matched_weights
from .shared.recipe import Recipe

B_LINE_TAUS = (2, 3, 4, 5, 6)

PAINTED_B_LINES = Recipe(
    finding=Finding.B_LINES,
    architecture="resnet-lines",
    train=BLineCurriculum.train,
    steps=1000,
    learning_rate=1e-3,
    taus=B_LINE_TAUS,
    measure=line_figures,
    summary="Scores each frame for B-lines, and estimates where they are and how many.",
    method=(
        "The beam is resampled to 96×96 so that beam lines are columns, and standardised. A second "
        "channel shows how the frame differs from the last half second. The "
        "network is a shortened ResNet18 with ImageNet weights. It learns from B-lines and their "
        "look-alikes painted on real frames, and from real clips' labels by multiple-instance "
        "learning, with less weight for labels that it rejects.",
        "The recipe was chosen on COVID-BLUES folds, and its look-alikes on POCUS's errors. Both "
        "guided development, so figures on either may flatter it.",
        "Clip scores are calibrated for an even chance beforehand. No frame has a label of its "
        "own, so there are no frame-level figures.",
    ),
    known_failures=(
        "Phased-array probes are not validated: no public lung clip is listed as one.",
        "One or two B-lines count as a positive clip, though they can be physiological.",
        "A faint or fleeting line can be missed, and so can white lung with no separate lines.",
        "A narrow bright rib space, or enhancement beneath fluid, can be taken for a B-line.",
        "So can lines that start in the chest wall (subcutaneous air), and the bright tail beneath "
        "a consolidation.",
        "A still image has no motion to show, and its B-lines are more easily missed.",
        "Counts, positions, pleural share and grade are estimates learnt from painted lines. "
        "There are no human counts to test them against.",
        "It has not been validated on children.",
    ),
)

PAPER_B_LINES = Recipe(
    finding=Finding.B_LINES,
    architecture="vgg16",
    train=paper_recipe.train_head,
    steps=1000,
    learning_rate=1e-4,
    taus=B_LINE_TAUS,
    folds=10,
    check_every=20,
    summary="Arntfield et al.'s A-line and B-line classifier, with its VGG16 blocks frozen.",
    method=(
        "The first three blocks of VGG16 with ImageNet weights, global average pooling and a "
        "softmax, on the masked 128×128 picture. Every frame takes its clip's label. Augmentation "
        "follows section 2.2.4 of doi:10.3390/diagnostics11112049.",
    ),
    known_failures=(
        "The paper trained on 273,000 frames. On a few hundred clips this recipe learns the "
        "machine more than the lung: it is a baseline for comparison.",
        "It does not mark or count B-lines.",
    ),
)

PAINTED_CONSOLIDATION = Recipe(
    finding=Finding.CONSOLIDATION,
    architecture="vgg-like",
    train=ConsolidationCurriculum.train,
    steps=1000,
    learning_rate=3e-3,
    # Half a second in three. Choosing it on a few dozen lasting lesions would favour a long τ.
    taus=(10,),
    measure=consolidation_figures,
    weigh=matched_weights,
    summary="Scores each frame for consolidation, with the paper's kind of VGG network.",
    method=(
        "Step 1 of doi:10.1371/journal.pone.0309109. The beam is resampled to 96×96 so that beam "
        "lines are columns, and standardised. The network learns from consolidations and their "
        "mimics painted on real frames, and from real clips' labels by multiple-instance learning, "
        "with the negative frames that it finds hardest shown most often.",
        "The painter was developed, and the network chosen, on the public clips, so figures on "
        "them may flatter it. Clip scores are calibrated for an even chance beforehand.",
    ),
    known_failures=(
        "It has not been validated on children.",
        "It does not tell atelectasis from pneumonia.",
        "Trained on the public clips, it falls short of the paper's 88% sensitivity and 89% "
        "specificity, and misses nearly all of COVID-BLUES's small subpleural lesions.",
        "About half of the real effusions among the unlabelled public files are called positive. "
        "The figure for painted effusions does not carry over.",
        "Healthy lung can raise a false alarm, more often in a still image or on a linear probe, "
        "and so can an irregular pleura.",
        "The public positives come from under 20 patients, so every interval is wide.",
    ),
)

RECIPES: dict[Finding, dict[str, Recipe]] = {
    Finding.B_LINES: {
        "painted": PAINTED_B_LINES,
        "paper": PAPER_B_LINES,
        "paper-all-layers": replace(
            PAPER_B_LINES,
            train=paper_recipe.train_all_layers,
            summary="Arntfield et al.'s A-line and B-line classifier, with every layer trained.",
        ),
    },
    Finding.CONSOLIDATION: {
        "paper": PAINTED_CONSOLIDATION,
        "resnet": replace(
            PAINTED_CONSOLIDATION,
            architecture="resnet",
            learning_rate=1.5e-3,
            summary="Scores each frame for consolidation, with a shortened ResNet18.",
        ),
    },
}
