"""The `bayes` command."""

import gc
import os
import sys


def main() -> None:
    # Threads cost more to start than they save on matrices this thin, and could change the last digits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator reserves gigabytes of address space, which a memory cap counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The collector would otherwise walk every freshly imported or parsed object, many times over.
    gc.set_threshold(200_000, 50, 50)
    try:
        from bayescli.cli.app import build

        build(sys.argv[1:])(prog_name="bayes")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
