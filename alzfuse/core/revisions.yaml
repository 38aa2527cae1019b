# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 1
  module: stages.ingest
  uses: []
  libraries: [numpy]
  code: "0e9e36deb388"
stage.preprocess:
  revision: 1
  module: stages.preprocess
  uses: [atlas, t1, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "8eb6e9bcf5da"
stage.features:
  revision: 1
  module: stages.features
  uses: [atlas, features]
  libraries: [nibabel, numpy, scipy]
  code: "41298aafe94c"
stage.folds:
  revision: 1
  module: stages.folds
  uses: []
  libraries: [numpy, scikit-learn, scipy]
  code: "960fe5d337bd"
stage.train:
  revision: 1
  module: stages.train
  uses: [atlas, features, model_input, fit]
  libraries: [nibabel, numpy, scikit-learn, scipy]
  code: "dc46eacca406"
stage.explain:
  revision: 1
  module: stages.explain
  uses: [atlas, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "71352c3ef4d9"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "fa638cdff779"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "f19d3c86b132"
stage.evaluate:
  revision: 1
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "16900a3c929f"
stage.uncertainty:
  revision: 1
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "9fa6ff8bcdee"
stage.report:
  revision: 1
  module: stages.report
  uses: [atlas, model_input]
  libraries: [nibabel, numpy, scikit-learn, scipy]
  code: "d74fb0d1e6a5"
synthetic_download:
  revision: 1
  module: alzfuse.simulate.download
  uses: [synthetic_scans]
  libraries: [numpy]
  code: "344eb2c67d7f"
synthetic_scans:
  revision: 1
  module: alzfuse.simulate.scans
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "34df9b9781fc"
atlas:
  revision: 1
  module: alzfuse.imaging.anatomy.atlas
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "10181a745e11"
t1:
  revision: 1
  module: alzfuse.imaging.steps.t1
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "add8512376a3"
pet:
  revision: 1
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "d82cd5d60508"
qc_picture:
  revision: 1
  module: alzfuse.imaging.steps.picture
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "c49b4a438cc6"
visit:
  revision: 1
  module: alzfuse.imaging.steps.gather
  uses: []
  libraries: [nibabel, numpy]
  code: "9e08da634a29"
features:
  revision: 1
  module: alzfuse.imaging.steps.features
  uses: [atlas]
  libraries: [nibabel, numpy, scipy]
  code: "a79d8564943e"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "2bcf0cb04970"
model_input:
  revision: 1
  module: alzfuse.models.transform
  uses: []
  libraries: [numpy]
  code: "b99d9b652910"
volume_input:
  revision: 1
  module: alzfuse.models.networks.transforms
  uses: [model_input]
  libraries: [nibabel, numpy, torch]
  code: "7207c18baf3b"
slice_input:
  revision: 1
  module: alzfuse.models.benchmark.slice_transforms
  uses: [volume_input]
  libraries: [nibabel, numpy, timm, torch]
  code: "7789dfa1a4db"
voxel_maps:
  revision: 1
  module: alzfuse.models.voxel.maps
  uses: [atlas, model_input]
  libraries: [nibabel, numpy, scipy]
  code: "a952cced0ca0"
fit:
  revision: 1
  module: alzfuse.models.fit
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "b7dcd883f7b1"
vote:
  revision: 1
  module: alzfuse.deploy.vote
  uses: [model_input, fit]
  libraries: [numpy, scikit-learn, scipy]
  code: "a4c3a6ebf98e"
model.logistic:
  revision: 1
  module: alzfuse.models.tabular.logistic
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "fe484a109ed7"
model.sklearn:
  revision: 1
  module: alzfuse.models.adapters.estimator
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "e86c7c986ecd"
model.torch:
  revision: 1
  module: alzfuse.models.adapters.network
  uses: [model_input, volume_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "84333aa70bb8"
model.xgboost:
  revision: 1
  module: alzfuse.models.tabular.boosting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, xgboost]
  code: "47c83b9a4c08"
model.tabular_search:
  revision: 1
  module: alzfuse.models.tabular.search
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "b7c50c3473d1"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "2fcb77d54f7d"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "f509b9dbdc39"
model.voxel:
  revision: 1
  module: alzfuse.models.voxel.model
  uses: [model_input, voxel_maps]
  libraries: [numpy, scikit-learn, scipy]
  code: "579519445d69"
model.tabular_mlp:
  revision: 1
  module: alzfuse.models.benchmark.mlp
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "4845792b150b"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "295e0a60e0d9"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "295e0a60e0d9"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "295e0a60e0d9"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "295e0a60e0d9"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "295e0a60e0d9"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "166512a13168"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "166512a13168"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "166512a13168"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "166512a13168"
