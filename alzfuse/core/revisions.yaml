# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 4
  module: stages.ingest
  uses: []
  libraries: [nibabel, numpy]
  code: "f06fd52f0a32"
stage.preprocess:
  revision: 2
  module: stages.preprocess
  uses: [atlas, t1, anatomy, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "83106ca65839"
stage.features:
  revision: 3
  module: stages.features
  uses: [atlas, cerebra, features]
  libraries: [nibabel, numpy, scipy, torch]
  code: "c9f3f9bac3c0"
stage.folds:
  revision: 2
  module: stages.folds
  uses: []
  libraries: [numpy, scikit-learn, scipy]
  code: "556eac304244"
stage.train:
  revision: 2
  module: stages.train
  uses: [atlas, cerebra, features, model_input, fit]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "51e95ea57834"
stage.explain:
  revision: 2
  module: stages.explain
  uses: [atlas, cerebra, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "3a0854fe395b"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "179ba46736fc"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "0608c842e2b5"
stage.evaluate:
  revision: 3
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "b05173d94642"
stage.uncertainty:
  revision: 2
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "7de7cccbc874"
stage.report:
  revision: 3
  module: stages.report
  uses: [atlas, cerebra, model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "1d3ab6c4bbca"
synthetic_download:
  revision: 1
  module: alzfuse.simulate.download
  uses: [synthetic_scans]
  libraries: [numpy]
  code: "eacb98396f17"
synthetic_scans:
  revision: 2
  module: alzfuse.simulate.scans
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "1663f10b34cd"
atlas:
  revision: 1
  module: alzfuse.imaging.anatomy.atlas
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "03c03e7442aa"
cerebra:
  revision: 4
  module: alzfuse.imaging.anatomy.cerebra
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "c3ae1738fdfb"
t1:
  revision: 3
  module: alzfuse.imaging.steps.t1
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "a43fd3482939"
anatomy:
  revision: 5
  module: alzfuse.imaging.steps.anatomy
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "c7dcebaf0f82"
pet:
  revision: 4
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "e4c79eb7cd33"
qc_picture:
  revision: 3
  module: alzfuse.imaging.steps.picture
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "e0ba66a2dfe8"
visit:
  revision: 1
  module: alzfuse.imaging.steps.gather
  uses: []
  libraries: [nibabel, numpy]
  code: "5cc53f0a099a"
features:
  revision: 3
  module: alzfuse.imaging.steps.features
  uses: [atlas, cerebra]
  libraries: [nibabel, numpy, scipy, torch]
  code: "247834dc2a5d"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "f844a75056c0"
model_input:
  revision: 1
  module: alzfuse.models.transform
  uses: []
  libraries: [numpy]
  code: "baae751e317e"
volume_input:
  revision: 1
  module: alzfuse.models.networks.transforms
  uses: [model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "46a6a772f685"
slice_input:
  revision: 1
  module: alzfuse.models.benchmark.slice_transforms
  uses: [volume_input]
  libraries: [nibabel, numpy, scipy, timm, torch]
  code: "56497f2c8194"
voxel_maps:
  revision: 2
  module: alzfuse.models.voxel.maps
  uses: [atlas, model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "0496d50b76a3"
fit:
  revision: 1
  module: alzfuse.models.fit
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "363b0fcabaab"
vote:
  revision: 1
  module: alzfuse.deploy.vote
  uses: [model_input, fit]
  libraries: [numpy, scikit-learn, scipy]
  code: "bb7c4743b9d8"
model.logistic:
  revision: 1
  module: alzfuse.models.tabular.logistic
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "fed63694ee63"
model.sklearn:
  revision: 1
  module: alzfuse.models.adapters.estimator
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "8c27dba6a4ea"
model.torch:
  revision: 1
  module: alzfuse.models.adapters.network
  uses: [model_input, volume_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "7b8ecb2ca6e4"
model.xgboost:
  revision: 1
  module: alzfuse.models.tabular.boosting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, xgboost]
  code: "2df8d5604504"
model.tabular_search:
  revision: 1
  module: alzfuse.models.tabular.search
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "5c820e789c3b"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "c21be4d77075"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "f5bc780e6c0e"
model.voxel:
  revision: 2
  module: alzfuse.models.voxel.model
  uses: [model_input, voxel_maps]
  libraries: [numpy, scikit-learn, scipy]
  code: "c19c80e2b799"
model.tabular_mlp:
  revision: 1
  module: alzfuse.models.benchmark.mlp
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "3dc9a0afdb62"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "ff7c4b3c09f5"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "ff7c4b3c09f5"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "ff7c4b3c09f5"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "ff7c4b3c09f5"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "ff7c4b3c09f5"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "8c3e61fc574a"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "8c3e61fc574a"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "8c3e61fc574a"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "8c3e61fc574a"
