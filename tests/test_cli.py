import signal
import subprocess
import sys
import time

import pytest
from support import TINY

from tlrun.config import catalogue


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["backbone=resnet81"], "Did you mean resnet18?"),
        (["epocs=3"], "Did you mean epochs?"),
        (["lr=0.1"], "optimizer.lr"),
        (["epochs=0"], "epochs=0: expected int >= 1"),
        (["epochs=many"], "epochs=many"),
        (["optimizer.lr=-1"], "optimizer.lr=-1"),
        (["precision=16"], "choose from auto, bf16, 32"),
        (["strategy=tfe", "strategy.loss=hinge"], "choose from cross_entropy, mse"),
        (["strategy=tfe,tft"], "Add -m"),
        (["-m", "strategy=tfe", "epochs=1,0"], "epochs=0"),
        (["cv=holdout", "cv.folds=3"], "cv=holdout has no setting cv.folds"),
        (["cv.fold=7"], "no cv.fold=7"),
        (["dataset=folder"], "dataset.path"),
        (["dataset=scgrn"], "Turki and Taguchi"),
        (["backbone.name=resnet81"], "timm has no model resnet81"),
        (["backbone.weights=absent.pth"], "absent.pth does not exist"),
        (["strategy=tft", "strategy.frozen=layer9"], "no layer layer9"),
        (["strategy=tft", "strategy.frozen=layer1.0.conv1"], "a shortcut passes around it"),
        (["strategy=tft", "strategy.reinitialise=input"], "frozen layers"),
        (["strategy=svm", "strategy.parameters.C=-1"], "'C' parameter"),
        (["strategy=svm", "strategy.estimator=os.system"], "strategy.estimator"),
        (["tune.cv.folds=2,3"], "cannot be tuned"),
        (["resnet18"], "SETTING=VALUE"),
    ],
)
def test_bad_input_gets_status_2_and_one_message_before_anything_is_written(train, words, message):
    done = train(*words)

    assert done.status == 2
    assert message in done.stderr
    assert not done.out.exists()


def test_help_and_ls_show_what_can_be_typed(tlrun):
    assert all(f"  {verb} " in tlrun("--help").stdout for verb in ("ls", "ui", "cache"))
    listed = tlrun("ls").stdout
    assert all(option in listed for group in catalogue.GROUPS for option in catalogue.options(group))
    assert "Did you mean cache?" in tlrun("cahce").stderr


@pytest.mark.parametrize("words", [["--help"], ["ls"], ["cache"], ["epochs=0"], ["dataset=scgrn"]], ids=" ".join)
def test_quick_answers_do_not_wait_for_torch(words):
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "tlrun", *words], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert "tlrun.cli" in imported
    assert not imported & {"torch", "mlflow", "sklearn"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_training_says_how_to_go_on(images, tmp_path, number, status):
    words = ["dataset=folder", f"dataset.path={images}", *TINY, "strategy=tft", "epochs=100000"]
    with subprocess.Popen([sys.executable, "-m", "tlrun", *words], stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and not any(tmp_path.glob("cache/features/*/*.safetensors")):
            time.sleep(0.1)
        time.sleep(0.5)
        child.send_signal(number)

        assert "The same command goes on" in child.communicate()[1]
        assert child.returncode == status
