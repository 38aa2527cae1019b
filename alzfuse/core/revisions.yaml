# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 5
  module: stages.ingest
  uses: []
  libraries: [nibabel, numpy]
  code: "cf4040b59518"
stage.preprocess:
  revision: 2
  module: stages.preprocess
  uses: [atlas, t1, anatomy, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "7013cc8b1285"
stage.features:
  revision: 3
  module: stages.features
  uses: [atlas, cerebra, features]
  libraries: [nibabel, numpy, scipy, torch]
  code: "12cacef70d33"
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
  code: "a1f2282305d1"
stage.explain:
  revision: 2
  module: stages.explain
  uses: [atlas, cerebra, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "227a5fcc022b"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "a282a98e0ad5"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "2c710221c70d"
stage.evaluate:
  revision: 3
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "86a80b4c116c"
stage.uncertainty:
  revision: 2
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "a76fc8cf85a3"
stage.report:
  revision: 4
  module: stages.report
  uses: [atlas, cerebra, model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "f1c5071cc3af"
synthetic_download:
  revision: 1
  module: alzfuse.simulate.download
  uses: [synthetic_scans]
  libraries: [numpy]
  code: "ac10637724e3"
synthetic_scans:
  revision: 2
  module: alzfuse.simulate.scans
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "78244ee3d47a"
atlas:
  revision: 1
  module: alzfuse.imaging.anatomy.atlas
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "e2bfa1b446d1"
cerebra:
  revision: 4
  module: alzfuse.imaging.anatomy.cerebra
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "c8f244aa6900"
t1:
  revision: 3
  module: alzfuse.imaging.steps.t1
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "a546a26735bd"
anatomy:
  revision: 5
  module: alzfuse.imaging.steps.anatomy
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "c2007de2803d"
pet:
  revision: 4
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "de624610f018"
qc_picture:
  revision: 3
  module: alzfuse.imaging.steps.picture
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "e2e9dfd64794"
visit:
  revision: 1
  module: alzfuse.imaging.steps.gather
  uses: []
  libraries: [nibabel, numpy]
  code: "27f790f98b6e"
features:
  revision: 3
  module: alzfuse.imaging.steps.features
  uses: [atlas, cerebra]
  libraries: [nibabel, numpy, scipy, torch]
  code: "7fce22c3b5a2"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "be4879aaab14"
fusion_optimism:
  revision: 1
  module: alzfuse.audit.nesting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "104b8e1f5ab8"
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
  code: "e54fd3581455"
slice_input:
  revision: 1
  module: alzfuse.models.benchmark.slice_transforms
  uses: [volume_input]
  libraries: [nibabel, numpy, scipy, timm, torch]
  code: "b08f8aa7bc60"
voxel_maps:
  revision: 2
  module: alzfuse.models.voxel.maps
  uses: [atlas, model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "adb7cb2d5d39"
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
  code: "cd49bba1f5ad"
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
  code: "5c0c1e3fcc59"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "9400c4a75af8"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "593e14722842"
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
  code: "4c0004132c8f"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "2c9cf6ac4111"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "2c9cf6ac4111"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "2c9cf6ac4111"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "2c9cf6ac4111"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "2c9cf6ac4111"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "694f6aadbeb9"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "694f6aadbeb9"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "694f6aadbeb9"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "694f6aadbeb9"
