import pytest
import torch

from sercomp.features.encoders.products import with_fast_products


@pytest.mark.parametrize("shape", [(0, 8), (1, 8), (37, 8), (2, 5, 8)])
def test_fast_products_give_the_usual_values_and_gradients(shape):
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(8, 3), torch.randn(*shape[:-1], 16)[..., ::2]
    expected = layer(rows)
    (gradient,) = torch.autograd.grad(expected.sum(), layer.weight)
    with_fast_products(layer)
    with torch.inference_mode():
        torch.testing.assert_close(layer(rows), expected)
    torch.testing.assert_close(torch.autograd.grad(layer(rows).sum(), layer.weight)[0], gradient)
