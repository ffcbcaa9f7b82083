"""Download the weights that a command needs, for machines that are offline."""

import argparse
from collections.abc import Sequence

lazy import huggingface_hub
lazy import torch

from tlrun import terminal
from tlrun.errors import InputError
lazy from tlrun.commands import train
lazy from tlrun.models import weights


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "tlrun fetch",
        usage="%(prog)s [-m] [SETTING=VALUE ...]",
        description=f"{__doc__} It takes the words of that command, and reads no data.",
    )
    _, _, jobs = train.read(parser.parse_known_args(arguments)[1])
    backbones = {(each.name, each.weights): each for job in jobs for each in (r.backbone for r in job.recipes)}
    wanted = [backbone for backbone in backbones.values() if backbone.weights is None]
    if not wanted:
        print("These jobs take random weights or your own files, so there is nothing to fetch.")
        return 0
    fetched = 0
    for backbone in wanted:
        try:
            weights.read(backbone)
        except InputError as error:
            terminal.note(str(error))
        else:
            print(f"Ready: {backbone.name}", flush=True)
            fetched += 1
    print(f"{fetched} of {len(wanted)} lie in {huggingface_hub.constants.HF_HUB_CACHE} and {torch.hub.get_dir()}.")
    return 0 if fetched == len(wanted) else 1
