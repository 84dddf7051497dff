"""Random functions to differentiate. `z` is the value that flows through one, and `d` is a constant of its shape."""

import math
import textwrap

from .calls import Calls
from .expressions import Rejected
from .program import Inexact, Step

# These hold for complex numbers too, so NumPy finds their slopes by a step in an imaginary direction. They keep `z`
# small, since the sine of a large number would magnify its rounding.
ANALYTIC = """
    z = VIEW
    z = VIEW
    z = xp.{sin|tanh|arctan|negative|square}(z / 4)
    z = xp.{exp|log1p|sqrt|reciprocal}(xp.square(xp.cos(z)) + 0.5)
    z = {z * d|z * xp.flip(z) / 4|z - d|d / (2 + xp.sin(z))|xp.where(d > 0, z, 0.5 * xp.flip(z))}
    z = z {-|*} xp.cos(z).sum({0|-1|None}, keepdims=True) / z.size
    z = {xp.sin(z).mean({0|-1})|z.sum({0|-1}) / z.size}
    z = xp.{cumsum(z, {0|-1}) / z.size|prod(xp.cos(z[..., :5]), -1)|cumprod(xp.cos(z[:5]), 0)}
    z = xp.{concatenate|stack}([z, z[::-1] * d], {0|-1})
    z = xp.{roll(z, j, -1)|pad(z, 1, {'constant'|'edge'|'wrap'})|tile(z, 2)|repeat(z, 2, 0)|diff(z)|tril(z[..., :40])}
    z = z[{d > 0|[0, -1, 0]|..., xp.arange(c) % z.shape[-1]}]
    z = xp.lib.stride_tricks.sliding_window_view(z, 2, -1)
    z = xp.{matmul(z, d.reshape(-1, z.shape[-1])[:5].T)|einsum('...i,...i', z, xp.cos(z))} / z.shape[-1]
    z = z.copy(); z[KEY] {=|+=|*=} {0.5|xp.sin(z[KEY])}
    z = z.copy(); z[1:] {=|+=|-=|*=} xp.cos(z[:-1])
    z = z.copy(); z[d > 0] = 0.5
    z = z.copy(); xp.add.at(z, xp.arange(len(z)) // 2, z * d)
"""
# tests/grad judges the slopes of these. Here they are only compared between numfuse's ways of running them.
OTHERS = """
    z = xp.{abs(z)|maximum(z, 0)|minimum(z, d)|clip(z, -1, 1)|sort(z)|max(z, -1)|var(z, 0)}
    z = xp.nn.{softmax(z, -1)|log_softmax(z, 0)|layer_norm(z)|gelu(z, 'none')}
    z = xp.nn.{max_pool|avg_pool}(z.reshape(1, 1, -1), 3, stride=2, padding=1)
    z = xp.nn.conv(z.reshape(1, 1, -1), z.ravel()[:3].reshape(1, 1, -1), padding=1)
"""
CONSTANT = "d = xp.arange(z.size).reshape(z.shape) * 7 % 5 - 1.5; d = d.astype(z.real.dtype)"


class Gradients(Calls):
    def link(self, table):
        text = self.chosen(self.rng.choice(table.strip().splitlines()).strip())
        if "VIEW" in text:
            view = self.small_view("z")
            if "'K'" in view:  # It would depend on the layouts, which need not be NumPy's here.
                raise Rejected
            text = text.replace("VIEW", view)
        text = text.replace("KEY", self.key(self.value("z").ndim))
        return [CONSTANT, text] if " d" in text or "d " in text else [text]

    def chain(self, start, table):
        """The lines of a body, each tried as it is written."""
        lines = []
        try:
            for scope in self.scopes:
                scope.run(f"z = {start}")
            for _ in range(self.rng.randint(1, 4)):
                if any(scope["z"].ndim == 0 or not 0 < scope["z"].size <= self.limit for scope in self.scopes):
                    break
                if math.prod(self.value("z").shape[:-1]) * self.scopes[0]["c"] > 4 * self.limit:
                    break
                lines += (link := self.link(table if self.chance(0.5) else ANALYTIC))
                for scope in self.scopes:
                    scope.run("\n".join(link))
        finally:
            for scope in self.scopes:
                scope.pop("z", None), scope.pop("d", None)
        return lines

    def differentiate(self):
        dtype = self.rng.choice(["float64", "float64", "float32"])
        start = f"xp.add(xp.fmod(xp.nan_to_num({self.cast(self.array(1), dtype)}), 3), 0.125)"
        table = self.rng.choice([ANALYTIC, ANALYTIC, OTHERS])
        body = [*self.chain(start, table), CONSTANT, "return (z * d).sum()"]
        name = f"v{self.made}"
        code = "def loss(z):\n" + textwrap.indent("\n".join(body), "    ") + f"\n{name} = xp.grad(loss)({start})"
        return Step(
            code, name, Inexact("slope" if table is ANALYTIC else "unjudged", "loss", (("x", start),), (), True)
        )
