"""TFt, fine-tuning and training from scratch in a stock Lightning module, for a ResNet."""

import os

import pytorch_lightning as pl
import timm
import torch
from common import Images, arguments, print_score, read_table
from torch.utils.data import DataLoader

STRATEGY = os.environ["STRATEGY"]


class Classifier(pl.LightningModule):
    def __init__(self, classes: int) -> None:
        super().__init__()
        pretrained = not args.random_weights and STRATEGY != "scratch"
        self.backbone = timm.create_model(args.model, pretrained=pretrained, num_classes=classes)
        self.head = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(0.5), torch.nn.LazyLinear(classes))
        self.eval()(torch.zeros(1, 3, 224, 224))
        self.train()
        if STRATEGY == "tft":
            self.backbone.eval().requires_grad_(False)
            self.backbone.layer4.train().requires_grad_(True)

    def forward(self, images):
        return self.backbone(images) if STRATEGY == "finetune" else self.head(self.backbone.forward_features(images))

    def training_step(self, batch):
        return torch.nn.functional.cross_entropy(self(batch[0]), batch[1])

    def predict_step(self, batch):
        return self(batch[0]).argmax(1)

    def configure_optimizers(self):
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        return torch.optim.Adam(trained, lr=1e-3 if STRATEGY == "finetune" else 1e-5)


args = arguments(__doc__, epochs=10)
table = read_table(args)
for fold in range(args.folds):
    pl.seed_everything(fold, verbose=False)
    test = table["fold"] == fold
    model = Classifier(table["target"].nunique())
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model.backbone))
    trainer = pl.Trainer(max_epochs=args.epochs, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(model, DataLoader(Images(table[~test], transform), batch_size=32, shuffle=True))
    batches = trainer.predict(model, DataLoader(Images(table[test], transform), batch_size=32))
    table.loc[test, "predicted"] = torch.cat(batches).numpy()
print_score(table)
