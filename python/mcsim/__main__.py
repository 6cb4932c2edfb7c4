"""`python -m mcsim` is the `mcsim` command."""

from _mcsim_command import main

if __name__ == "__main__":
    main()
