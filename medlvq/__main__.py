"""``python -m medlvq``."""

from medlvq.cli import main

if __name__ == "__main__":
    main()
