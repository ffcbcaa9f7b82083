import pytest
import timm
import torch
from msgspec import structs
from safetensors.torch import save_file

from tlrun.config import catalogue
from tlrun.config.jobs import job
from tlrun.models import backbones
from tlrun.models.fast import for_inference

OTHER_TAGS = ["efficientnet_b0", "test_vit", "regnetx_002", "swin_tiny_patch4_window7_224"]
LARGE = {"convnext_large", "vgg19", "seresnet152", "resnet101", "resnet101v2"}
SIZES = {"inceptionv3": 96, "dinov2_small": 56, "swin_tiny_patch4_window7_224": 224}


def backbone_called(name):
    typed = {"backbone": name} if name in catalogue.options("backbone") else {"backbone": "timm", "backbone.name": name}
    return job(typed | {"backbone.weights": "random", "backbone.size": SIZES.get(name, 64)}).config.backbone


def assert_near(found, wanted, share=1e-4):
    assert (found - wanted).norm() <= share * wanted.norm()
    assert wanted.norm() > 0


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name in LARGE else [])
        for name in [*sorted(catalogue.options("backbone").keys() - {"timm"}), *OTHER_TAGS]
    ],
)
def test_suffix_of_prefix_is_the_whole_network_at_every_cut(name, monkeypatch):
    models, trace = [], backbones.trace
    monkeypatch.setattr(backbones, "trace", lambda model: models.append(model) or trace(model))
    backbone = backbone_called(name)
    network = backbones.build(backbone, seed=0)
    torch.manual_seed(0)
    for layer in models[0].modules():  # fresh statistics are all alike, and would hide a wrong folding
        if isinstance(layer, torch.nn.BatchNorm2d):
            for values in (layer.weight, layer.running_var):
                values.uniform_(0.7, 1)
            layer.running_mean.normal_(0, 0.1)
    images = torch.randn(1, 3, network.size, network.size)
    whole = models[0](images)

    for cut in {"input", "top", "features", "pool", "logits", *backbone.cuts, *network.depths}:
        activations = network.between("input", cut)(images)
        assert torch.equal(network.between(cut, "logits")(activations), whole), cut
    for graph in (network.pooled(), network.between("input", "logits")):
        assert_near(for_inference(graph, torch.float32, torch.device("cpu"))(images), graph(images))
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        rounded = for_inference(network.pooled(), torch.bfloat16, torch.device("cpu"))(images.bfloat16())
        assert_near(rounded, network.pooled()(images), share=0.05)
    assert torch.equal(models[0](images), whole), "the quick copy changed the original"


@pytest.mark.parametrize("outputs", [0, 7, 1000])
def test_a_file_of_weights_loads_whatever_its_output_layer(tmp_path, outputs):
    source = timm.create_model("test_resnet", num_classes=outputs).eval()
    save_file(source.state_dict(), tmp_path / "mine.safetensors")
    backbone = structs.replace(backbone_called("test_resnet"), weights=str(tmp_path / "mine.safetensors"))
    images = torch.randn(2, 3, 64, 64)

    assert torch.equal(backbones.build(backbone, seed=0).between("input", "logits")(images), source(images))


def test_weights_of_another_network_are_refused(train, tmp_path):
    torch.save(timm.create_model("test_vit").state_dict(), tmp_path / "other.pth")
    done = train(f"backbone.weights={tmp_path / 'other.pth'}")

    assert done.status == 2
    assert "does not fit test_resnet" in done.stderr


def test_weights_that_cannot_be_fetched_name_both_remedies(train, monkeypatch):
    def offline(*place):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *place: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    done = train("backbone.weights=null")

    assert (done.status, done.runs) == (2, [])
    assert "backbone.weights=FILE" in done.stderr
    assert "backbone.weights=random" in done.stderr
