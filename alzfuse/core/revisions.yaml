# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 1
  module: stages.ingest
  uses: []
  libraries: [numpy]
  code: "9fd0c64d139d"
stage.preprocess:
  revision: 1
  module: stages.preprocess
  uses: [atlas, t1, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "e6bb352d01e2"
stage.features:
  revision: 1
  module: stages.features
  uses: [atlas, features]
  libraries: [nibabel, numpy, scipy]
  code: "24fa9618b369"
stage.folds:
  revision: 1
  module: stages.folds
  uses: []
  libraries: [numpy, scikit-learn, scipy]
  code: "1da79760c626"
stage.train:
  revision: 1
  module: stages.train
  uses: [atlas, features, model_input, fit]
  libraries: [nibabel, numpy, scikit-learn, scipy]
  code: "ff32f19f8677"
stage.explain:
  revision: 1
  module: stages.explain
  uses: [atlas, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "a11398746494"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "b81807e31242"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "99ad9efe43e2"
stage.evaluate:
  revision: 1
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "8cb5d31388e9"
stage.uncertainty:
  revision: 1
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "2267716ae47c"
stage.report:
  revision: 1
  module: stages.report
  uses: [atlas, model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "2f0da5bd78e3"
synthetic_download:
  revision: 1
  module: alzfuse.simulate.download
  uses: [synthetic_scans]
  libraries: [numpy]
  code: "dedee6f863a3"
synthetic_scans:
  revision: 1
  module: alzfuse.simulate.scans
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "764e039ac48d"
atlas:
  revision: 1
  module: alzfuse.imaging.anatomy.atlas
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "ebc5a076f7f1"
t1:
  revision: 1
  module: alzfuse.imaging.steps.t1
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "621264b73941"
pet:
  revision: 1
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "e3cd3b32dbf8"
qc_picture:
  revision: 1
  module: alzfuse.imaging.steps.picture
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "02b90c4ba190"
visit:
  revision: 1
  module: alzfuse.imaging.steps.gather
  uses: []
  libraries: [nibabel, numpy]
  code: "086d3d3ce4ef"
features:
  revision: 1
  module: alzfuse.imaging.steps.features
  uses: [atlas]
  libraries: [nibabel, numpy]
  code: "5322544fb338"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "60810253a7f9"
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
  code: "c1344c8a8869"
vote:
  revision: 1
  module: alzfuse.deploy.vote
  uses: [model_input, fit]
  libraries: [numpy, scikit-learn, scipy]
  code: "3849b7ba62cf"
model.logistic:
  revision: 1
  module: alzfuse.models.tabular.logistic
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "b29c7b3f90b4"
model.sklearn:
  revision: 1
  module: alzfuse.models.adapters.estimator
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "cd409e021926"
model.torch:
  revision: 1
  module: alzfuse.models.adapters.network
  uses: [model_input, volume_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "9d59ba591cc4"
model.xgboost:
  revision: 1
  module: alzfuse.models.tabular.boosting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, xgboost]
  code: "f92e42f5c9dd"
model.tabular_search:
  revision: 1
  module: alzfuse.models.tabular.search
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "01b5d4241a65"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "498e11818b97"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "dea25dfe6e1c"
model.voxel:
  revision: 1
  module: alzfuse.models.voxel.model
  uses: [model_input, voxel_maps]
  libraries: [numpy, scikit-learn, scipy]
  code: "9262f1746506"
model.tabular_mlp:
  revision: 1
  module: alzfuse.models.benchmark.mlp
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "dcebd8e8f8e8"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f99ae7af4886"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f99ae7af4886"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f99ae7af4886"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f99ae7af4886"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f99ae7af4886"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "89d7bf8667d5"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "89d7bf8667d5"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "89d7bf8667d5"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "89d7bf8667d5"
