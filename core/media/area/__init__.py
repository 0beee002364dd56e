"""The parts of the beam finder: the network, the geometric fit, and the undoing of a camera."""
