"""A saved model as an MLflow model. It names a loader module, and so holds no pickle."""

import os
from importlib import metadata

lazy import mlflow

from tlrun.config.manifest import ModelFolder
from tlrun.errors import InputError
from tlrun.results import RunFolder
from tlrun.tracking.tracker import complaint, mlflow_environment
lazy from tlrun.tracking.record import record
lazy from tlrun.tracking.store import prepared_store


def log(model: ModelFolder) -> tuple[str, str]:
    """Logs it with its run, and gives the model's URI and the store's. Both are MLflow's for this process after."""
    model.parts()
    run = RunFolder(model.path.resolve().parent)
    if run.path.parent.name != "runs":
        raise InputError(f"--mlflow needs the run in an output folder. Move {run.path} into OUT/runs.")
    os.environ.update(mlflow_environment())
    # Its own name is left out: a package of that name on an index would be a stranger's.
    needs = [need for need in metadata.requires("tlrun") or () if "extra ==" not in need]
    try:
        with prepared_store(run.path.parents[1]) as connect, connect() as (client, experiment):
            record(client, experiment, run)
            wanted = f"tags.`tlrun.key` = '{run.description()['key']}' and tags.`tlrun.part` = 'parent'"
            (parent,) = client.search_runs([experiment], wanted)
            mlflow.set_tracking_uri(client.tracking_uri)
            with mlflow.start_run(parent.info.run_id):
                logged = mlflow.pyfunc.log_model(
                    name="model", loader_module="tlrun.mlflow_loader", data_path=str(model.path), pip_requirements=needs
                )
    except mlflow.MlflowException as error:
        raise InputError(f"MLflow did not take the model: {complaint(error)}") from error
    return logged.model_uri, client.tracking_uri
