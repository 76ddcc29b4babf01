"""How many operators, rewrites and kinds of code a campaign reaches. See bench/README.md."""

from __future__ import annotations

from .watched_campaign import watch_campaign


def main() -> None:
    saved = watch_campaign(__doc__, "torch:inductor", "watched_inductor.py", "10m")
    operators, with_codegen, lowered, rewrites, code = (
        [name for worker in saved for name in worker.get(kind, ())]
        for kind in ("operators", "with_codegen", "lowered", "rewrites", "code")
    )
    print("operators:", ", ".join(sorted(set(operators))))
    print("rewrites:", ", ".join(sorted(set(rewrites))))
    only_eager = len(set(operators) - set(lowered))
    print(f"{len(set(operators))} ATen operators, of which {only_eager} were never lowered")
    print(f"{len(set(with_codegen))} of them in graphs that took no shortcut")
    print(f"{len(set(rewrites))} rewrites")
    print(
        "{} such graphs: {} threaded, {} tiled".format(
            *map(code.count, ("all", "threaded", "tiled"))
        )
    )


if __name__ == "__main__":
    main()
