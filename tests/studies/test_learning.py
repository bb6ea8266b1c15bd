import numpy as np

from hmmlit.studies import learning, protocol


def test_separate_calls_can_be_joined():
    alone = learning.curves({"mine": protocol.baum_welch}, sizes=[3, 20], effort=0.05)
    together = learning.curves(protocol.TRAINERS, sizes=[3, 20], effort=0.05)
    np.testing.assert_array_equal(
        alone.query("method == 'mine'")["loss"], together.query("method == 'baum-welch'")["loss"]
    )


def test_loss_is_the_gap_to_the_truth():
    table = learning.curves({}, sizes=[2], effort=0.05).set_index(["method", "trial"])
    expected = table.loc["truth", "quality"] / 1000 + np.log(4)
    np.testing.assert_allclose(table.loc["uniform", "loss"], expected)
