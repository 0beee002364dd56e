import numpy as np

from lungline.core.training.shared.clips import HELD_SIZE, TrainingClip


def test_the_frames_that_a_network_suspects_are_drawn_once_it_has_reviewed_them():
    import keras

    from lungline.core.training.shared.frame_scores import FrameScores, draw_frames
    from lungline.core.training.shared.networks import PICTURE_INPUT

    image = keras.Input(PICTURE_INPUT.shape)
    brightness = keras.layers.GlobalAveragePooling2D()(image)
    model = keras.Model(image, {"logits": brightness * np.float32([0, 20])})
    frames = np.zeros((10, HELD_SIZE, HELD_SIZE), np.uint8)
    frames[5:8] = 255
    clip, rng = TrainingClip(None, frames), np.random.default_rng(0)
    scores = FrameScores(model, PICTURE_INPUT, [clip], reviews=[50])

    scores.review(49)
    assert set(draw_frames(scores.of(clip), 200, rng)) == set(range(10))
    scores.review(100)  # as when a run resumes past its review
    assert set(draw_frames(scores.of(clip), 200, rng)) <= {5, 6, 7}
