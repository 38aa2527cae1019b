# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 4
  module: stages.ingest
  uses: []
  libraries: [nibabel, numpy]
  code: "4c9a61f3d865"
stage.preprocess:
  revision: 2
  module: stages.preprocess
  uses: [atlas, t1, anatomy, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "2249fc6307e2"
stage.features:
  revision: 3
  module: stages.features
  uses: [atlas, cerebra, features]
  libraries: [nibabel, numpy, scipy, torch]
  code: "56fdd91a2d97"
stage.folds:
  revision: 2
  module: stages.folds
  uses: []
  libraries: [numpy, scikit-learn, scipy]
  code: "0053413c7b10"
stage.train:
  revision: 2
  module: stages.train
  uses: [atlas, cerebra, features, model_input, fit]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "0221b9f84053"
stage.explain:
  revision: 2
  module: stages.explain
  uses: [atlas, cerebra, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "edf45da42dc3"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "a2148fd8519b"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "a8a13537dbd7"
stage.evaluate:
  revision: 3
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "2eff7a9a675b"
stage.uncertainty:
  revision: 2
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "c80e5fbd48b3"
stage.report:
  revision: 3
  module: stages.report
  uses: [atlas, cerebra, model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "2ead66c5ed91"
synthetic_download:
  revision: 1
  module: alzfuse.simulate.download
  uses: [synthetic_scans]
  libraries: [numpy]
  code: "6761578dedfb"
synthetic_scans:
  revision: 2
  module: alzfuse.simulate.scans
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "c38f79053b2e"
atlas:
  revision: 1
  module: alzfuse.imaging.anatomy.atlas
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "af7d689ab13f"
cerebra:
  revision: 4
  module: alzfuse.imaging.anatomy.cerebra
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "6b387d1e45c7"
t1:
  revision: 3
  module: alzfuse.imaging.steps.t1
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "ba68e5a23ab0"
anatomy:
  revision: 5
  module: alzfuse.imaging.steps.anatomy
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "d6aeebe31398"
pet:
  revision: 4
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "0e40cc106caf"
qc_picture:
  revision: 3
  module: alzfuse.imaging.steps.picture
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "d5acbdce79df"
visit:
  revision: 1
  module: alzfuse.imaging.steps.gather
  uses: []
  libraries: [nibabel, numpy]
  code: "cf2d81ad799a"
features:
  revision: 3
  module: alzfuse.imaging.steps.features
  uses: [atlas, cerebra]
  libraries: [nibabel, numpy, scipy, torch]
  code: "31e1c8a84671"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "711bcde5f815"
model_input:
  revision: 1
  module: alzfuse.models.transform
  uses: []
  libraries: [numpy]
  code: "b96a36e6ab5b"
volume_input:
  revision: 1
  module: alzfuse.models.networks.transforms
  uses: [model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "4ded8483ba74"
slice_input:
  revision: 1
  module: alzfuse.models.benchmark.slice_transforms
  uses: [volume_input]
  libraries: [nibabel, numpy, scipy, timm, torch]
  code: "c6dc9764ea2b"
voxel_maps:
  revision: 2
  module: alzfuse.models.voxel.maps
  uses: [atlas, model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "87e1edd19bff"
fit:
  revision: 1
  module: alzfuse.models.fit
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "579558120458"
vote:
  revision: 1
  module: alzfuse.deploy.vote
  uses: [model_input, fit]
  libraries: [numpy, scikit-learn, scipy]
  code: "f580fae3f48d"
model.logistic:
  revision: 1
  module: alzfuse.models.tabular.logistic
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "64ec9ac557e4"
model.sklearn:
  revision: 1
  module: alzfuse.models.adapters.estimator
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "5cb08b88cfec"
model.torch:
  revision: 1
  module: alzfuse.models.adapters.network
  uses: [model_input, volume_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "26b62787563f"
model.xgboost:
  revision: 1
  module: alzfuse.models.tabular.boosting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, xgboost]
  code: "a5f125139dc2"
model.tabular_search:
  revision: 1
  module: alzfuse.models.tabular.search
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "71cf7dbca269"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "89c3912329be"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "aebacf666b24"
model.voxel:
  revision: 2
  module: alzfuse.models.voxel.model
  uses: [model_input, voxel_maps]
  libraries: [numpy, scikit-learn, scipy]
  code: "f2aaec01d84a"
model.tabular_mlp:
  revision: 1
  module: alzfuse.models.benchmark.mlp
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "779da1e01443"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f16c27a6b67f"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f16c27a6b67f"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f16c27a6b67f"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f16c27a6b67f"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "f16c27a6b67f"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "3b3c799d20f5"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "3b3c799d20f5"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "3b3c799d20f5"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "3b3c799d20f5"
