"""``python -m idmodels`` is the ``idmodels`` command."""

from idmodels.cli import main

if __name__ == "__main__":
    main()
