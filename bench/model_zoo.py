"""Small models of the usual kinds, as the text of snippets."""

from __future__ import annotations

PRECISIONS = ("float32", "bfloat16", "autocast")

_RESIDUAL = """
class Residual(nn.Module):
    def __init__(self, *layers):
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, x):
        return x + self.branch(x)
"""
_ATTENTION = """
class Attention(nn.Module):
    def __init__(self, is_fused):
        super().__init__()
        self.is_fused = is_fused
        self.qkv, self.out = nn.Linear(32, 96), nn.Linear(32, 32)

    def forward(self, x):
        q, k, v = (t.unflatten(-1, (4, 8)).transpose(1, 2) for t in self.qkv(x).chunk(3, -1))
        if self.is_fused:
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        else:
            mixed = (q @ k.transpose(-1, -2) / 8**0.5).softmax(-1) @ v
        return self.out(mixed.transpose(1, 2).flatten(2))
"""
_RECURRENT = """
class Recurrent(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell, self.head = cell, nn.Linear(24, 10)

    def forward(self, x):
        state = None
        for step in x.unbind(1):
            state = self.cell(step, state)
        return self.head(state[0] if isinstance(state, tuple) else state)
"""
_FEED_FORWARD = "Residual(nn.LayerNorm(32), nn.Linear(32, 64), nn.GELU(), nn.Linear(64, 32))"
_IMAGES, _SEQUENCES, _STEPS = (4, 3, 16, 16), (2, 12, 32), (4, 4, 16)

# Its layers, the shape of its input, and whether it trains.
MODELS = {
    "pooled-convolutions": (
        "nn.Conv2d(3, 8, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 8, 3), nn.ReLU(),"
        " nn.Flatten(), nn.Linear(200, 10)",
        _IMAGES,
        False,
    ),
    "residual-convolutions": (
        "nn.Conv2d(3, 8, 3, padding=1), Residual(nn.BatchNorm2d(8), nn.ReLU(),"
        " nn.Conv2d(8, 8, 3, padding=1)), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10)",
        _IMAGES,
        True,
    ),
    "separable-convolutions": (
        "nn.Conv2d(3, 12, 1), nn.Hardswish(), nn.Conv2d(12, 12, 3, 2, groups=12),"
        " nn.BatchNorm2d(12), nn.SiLU(), nn.Conv2d(12, 6, 1)",
        _IMAGES,
        False,
    ),
    "upsampling": (
        "nn.Conv2d(3, 8, 3, 2), nn.GroupNorm(2, 8), nn.LeakyReLU(0.2),"
        " nn.Upsample(scale_factor=2.0, mode='bilinear'), nn.ConvTranspose2d(8, 3, 3), nn.Tanh()",
        _IMAGES,
        True,
    ),
    "rnn": ("Recurrent(nn.RNNCell(16, 24))", _STEPS, True),
    "gru": ("Recurrent(nn.GRUCell(16, 24))", _STEPS, False),
    "lstm": ("Recurrent(nn.LSTMCell(16, 24))", _STEPS, True),
    "transformer": (
        f"Residual(nn.LayerNorm(32), Attention(False)), {_FEED_FORWARD}",
        _SEQUENCES,
        True,
    ),
    "fused-transformer": (
        f"Residual(nn.LayerNorm(32), Attention(True)), {_FEED_FORWARD}, nn.Linear(32, 20),"
        " nn.LogSoftmax(-1)",
        _SEQUENCES,
        False,
    ),
    "encoder-layer": (
        "nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, batch_first=True)",
        _SEQUENCES,
        True,
    ),
}


def snippet(name: str, precision: str, seed: int) -> str:
    layers, shape, trains = MODELS[name]
    classes = [
        text for text in (_RESIDUAL, _ATTENTION, _RECURRENT) if text.split()[1][:8] in layers
    ]
    cast = ".bfloat16()" if precision == "bfloat16" else ""
    body = "return model(x)"
    if precision == "autocast":
        body = f'with torch.autocast("cpu", torch.bfloat16):\n        {body}'
    return f"""import torch
import torch.nn.functional as F
from torch import nn
{"".join(classes)}
torch.manual_seed({seed})
model = nn.Sequential({layers}).train({trains}){cast}

def f(x):
    {body}

def inputs():
    return [(torch.randn{shape}{cast},)]
"""
