# Loaded into each Python that runs tests in a copy of a project. An editable
# install would lead it back to the project itself: point its path at the copy,
# and leave a mark if it reads the project's own code all the same.
import os
import sys


def _confine():
    here = os.path.dirname(os.path.abspath(__file__))
    copy = os.path.dirname(here)
    with open(os.path.join(here, "places"), "rb") as f:
        root, *shared = [os.fsdecode(p) + "/" for p in f.read().split(b"\0")]

    def in_project(path):
        path = os.path.realpath(path) + "/"
        if path.startswith(root) and not path.startswith((copy + "/", *shared)):
            return path[len(root):]

    def mark(name):
        os.close(os.open(os.path.join(here, name), os.O_CREAT | os.O_WRONLY))

    def audit(event, args):
        if event == "open" and isinstance(args[0], (str, bytes)) and in_project(os.fsdecode(args[0])) is not None:
            mark("strayed")

    for i, entry in enumerate(sys.path):
        rest = in_project(entry)
        if rest is not None:
            sys.path[i] = os.path.join(copy, rest)
    sys.path.append(copy)  # ahead of the import hooks that some editable installs use
    sys.addaudithook(audit)
    mark("watched")


_confine()
