"""What the name of an operation says about the freedom of its result."""

from __future__ import annotations

import re

# These move, select or negate numbers, or give whole ones. A discontinuous operator downstream
# still has an exact input.
EXACT = re.compile(
    r"floor|ceil|round|rint|trunc|fix|sign|sgn|floordiv|floor_divide|mod|fmod|remainder|frac"
    r"|abs|neg(ative)?|pos|copysign|nextafter|view.*|bitcast.*|as_strided|real|imag|conj|numpy|data"
    r"|detach|clone|copy|contiguous|reshape.*|m?[tT]|transpose|permute|swapaxes|move(dim|axis)|flip"
    r"|roll|cat|concat(enate)?|[hv]?stack|split|chunk|unbind|(un)?flatten|(un)?squeeze|ravel|pad"
    r"|expand.*|broadcast.*|repeat.*|tile|narrow|select|diag.*|tri[lu]|unfold|[gs]etitem|gather|set"
    r"|take.*|where|index_(select|copy|fill)|masked_(fill|select)|scatter|embedding|pixel_.*"
    r"|f?(max|min)(imum)?|a(max|min)|cum(max|min)|sort|top_?k|kthvalue|unique|clamp.*|clip|relu6?"
    r"|hardtanh|.*max_pool.*|tensor|Tensor|to_tensor|as_tensor|from_numpy|(as)?array|eye|fill|zero"
    r"|(new_)?(zeros|ones|full|empty)(_like)?|requires_grad|item|tolist"
)
CASTS = re.compile(
    r"to|type|type_as|astype|cast|half|b?float\d*|double|int|long|short|char|byte|u?int\d+"
    r"|(as)?array"
)
REINTERPRETS = re.compile(r"view|bitcast.*")
# Sums of products, whose error is in proportion to the same sum of magnitudes.
ACCUMULATES = re.compile(
    r"(nan|cum|ein)?(sum|mean|prod)|average|(add|badd|addb|b)?mm|(add)?mv|r?matmul|(v|tensor)?dot"
    r"|inner|trace|(bi)?linear|conv.*|.*avg_pool.*|interpolate|(index|scatter)_add|dot_general"
)
# Unlike those, they round each partial sum to their own dtype.
SCATTERS = re.compile(r"(index|scatter)_(add|reduce)")
DIFFERENTIATES = re.compile(r"jvp|vjp|hvp|jac(fwd|rev|obian)|hessian|linearize|(value_and_)?grad")
# Several steps in one, which round inside even where the result happens to be exact.
COMPOUND = re.compile(
    r"layer|.*(norm|normalize|softmax|attention|loss|entropy|lstm|gru|rnn|fft|logsumexp|solve).*"
    r"|std.*|var.*|cov|det|slogdet|inv(erse)?|pinv|cholesky.*|qr|svd.*|eig.*|lstsq|matrix_.*|c?dist"
    r"|grid_sample|resize|embedding_bag|cosine_similarity|linspace|arange|.*_window"
    rf"|{DIFFERENTIATES.pattern}"
)
# Their small results are what is left of a sum with 1, as in `1 + tanh(x)`.
CANCELS_WITH_ONE = re.compile(r"gelu|[cs]?elu|tanhshrink|hard_?(swish|sigmoid)|ndtr")
CENTRES = re.compile(r"(batch|instance|layer|group)_norm")
SUMS_SQUARES = re.compile(r"(std|var).*|.*norm(alize)?")
# May be off even where the true result is a round number.
APPROXIMATE = re.compile(
    r"r?(true_?)?div(ide)?|.*(pow|mean|sqrt|avg_pool|average).*|cbrt|reciprocal|log(2|10|1p)?"
    r"|exp(2|m1)?|a?(rc)?(sin|cos|tan)h?|sigmoid|hypot|interpolate"
)
ARITHMETIC = re.compile(r"[ir]?(add|sub(tract)?|mul(tiply)?)|square")
# IEEE 754 and the frameworks leave open which zero these return.
EITHER_ZERO = re.compile(r".*(max|min|clamp|clip|relu|sort|median|shrink|pool|remainder).*|f?mod")
BREAKS_TIES = re.compile(
    r"(nan)?(arg)?(max|min|median)|(arg)?sort|top_?k|kthvalue|mode|cum(max|min)|argpartition"
)
UNINITIALISED = re.compile(r"(new_)?empty(_like|_strided|_permuted)?|resize(_as)?|(Float)?Tensor")
OVERWRITES = re.compile(r"index_put|index_copy|put|scatter|put_along_axis|max_unpool\dd")


def short_name(dotted: str) -> str:
    """Of `torch.Tensor.T.__get__`, `T`. A trailing underscore, which marks a write, stays."""
    name = dotted.removesuffix(".__get__").rpartition(".")[2]
    return name.strip("_") if name.startswith("__") else name


def mixes_elements(name: str) -> bool:
    return bool(ACCUMULATES.fullmatch(name) or COMPOUND.fullmatch(name))


def is_one_step(name: str) -> bool:
    """Whether its error is in proportion to its result."""
    return any(kind.fullmatch(name) for kind in (ARITHMETIC, APPROXIMATE, CASTS))
