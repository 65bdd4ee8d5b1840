"""Runs a compiler, what it built, or git."""

import shutil
import subprocess

import pytest


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def commit(folder=".", *paths):
    """Commits the paths, or all files, and makes the folder a repository if it is none."""
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init", "--quiet")
    run(*git, "add", "--", *(paths or ["."]))
    run(*git, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=test")
