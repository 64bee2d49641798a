"""`python -m benchmark` is the same program as `discourse-bench`."""

from benchmark.cli.main import main

if __name__ == "__main__":
    main()
