from tlrun.cli import script

script()
