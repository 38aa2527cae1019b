# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 3
  module: stages.ingest
  uses: []
  libraries: [nibabel, numpy]
  code: "b07e2adba355"
stage.preprocess:
  revision: 2
  module: stages.preprocess
  uses: [atlas, t1, anatomy, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "5b81ed189a91"
stage.features:
  revision: 3
  module: stages.features
  uses: [atlas, cerebra, features]
  libraries: [nibabel, numpy, scipy, torch]
  code: "9caecf66a5f4"
stage.folds:
  revision: 2
  module: stages.folds
  uses: []
  libraries: [numpy, scikit-learn, scipy]
  code: "f31f51abf1a9"
stage.train:
  revision: 2
  module: stages.train
  uses: [atlas, cerebra, features, model_input, fit]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "b5306f924ff8"
stage.explain:
  revision: 2
  module: stages.explain
  uses: [atlas, cerebra, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "6ac3ffa29e5c"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "2b64d31a0e86"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "fe5e108cac7e"
stage.evaluate:
  revision: 3
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "0d081975a2bb"
stage.uncertainty:
  revision: 2
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "133391d221c3"
stage.report:
  revision: 3
  module: stages.report
  uses: [atlas, cerebra, model_input]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "31cc0a122481"
synthetic_download:
  revision: 1
  module: alzfuse.simulate.download
  uses: [synthetic_scans]
  libraries: [numpy]
  code: "344eb2c67d7f"
synthetic_scans:
  revision: 2
  module: alzfuse.simulate.scans
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "cc67001de570"
atlas:
  revision: 1
  module: alzfuse.imaging.anatomy.atlas
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "6f26920f70c8"
cerebra:
  revision: 4
  module: alzfuse.imaging.anatomy.cerebra
  uses: [atlas]
  libraries: [nibabel, numpy, scipy, torch]
  code: "7343599c1f53"
t1:
  revision: 3
  module: alzfuse.imaging.steps.t1
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "6d832a6779bd"
anatomy:
  revision: 5
  module: alzfuse.imaging.steps.anatomy
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "835dc41e1031"
pet:
  revision: 4
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "47a3baf32c3b"
qc_picture:
  revision: 3
  module: alzfuse.imaging.steps.picture
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "d331e9f8c5ef"
visit:
  revision: 1
  module: alzfuse.imaging.steps.gather
  uses: []
  libraries: [nibabel, numpy]
  code: "bfc47f6f8132"
features:
  revision: 3
  module: alzfuse.imaging.steps.features
  uses: [atlas, cerebra]
  libraries: [nibabel, numpy, scipy, torch]
  code: "2f494e84e6d3"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "bae1b75ef5fb"
model_input:
  revision: 1
  module: alzfuse.models.transform
  uses: []
  libraries: [numpy]
  code: "170605d5871b"
volume_input:
  revision: 1
  module: alzfuse.models.networks.transforms
  uses: [model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "fe8f015aa328"
slice_input:
  revision: 1
  module: alzfuse.models.benchmark.slice_transforms
  uses: [volume_input]
  libraries: [nibabel, numpy, scipy, timm, torch]
  code: "e1be8942f441"
voxel_maps:
  revision: 2
  module: alzfuse.models.voxel.maps
  uses: [atlas, model_input]
  libraries: [nibabel, numpy, scipy, torch]
  code: "50551d792136"
fit:
  revision: 1
  module: alzfuse.models.fit
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "a24a8e438ae2"
vote:
  revision: 1
  module: alzfuse.deploy.vote
  uses: [model_input, fit]
  libraries: [numpy, scikit-learn, scipy]
  code: "95bec75c1728"
model.logistic:
  revision: 1
  module: alzfuse.models.tabular.logistic
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "22eb776123b4"
model.sklearn:
  revision: 1
  module: alzfuse.models.adapters.estimator
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "27811f60ecb9"
model.torch:
  revision: 1
  module: alzfuse.models.adapters.network
  uses: [model_input, volume_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "b993239781ab"
model.xgboost:
  revision: 1
  module: alzfuse.models.tabular.boosting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, xgboost]
  code: "9edd9859d828"
model.tabular_search:
  revision: 1
  module: alzfuse.models.tabular.search
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "7e6c63c2374a"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "63eefa492349"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "f648a04b31ab"
model.voxel:
  revision: 2
  module: alzfuse.models.voxel.model
  uses: [model_input, voxel_maps]
  libraries: [numpy, scikit-learn, scipy]
  code: "5de1a52833d6"
model.tabular_mlp:
  revision: 1
  module: alzfuse.models.benchmark.mlp
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "95ec6b5b3fe5"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "9b9bb1188d53"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "9b9bb1188d53"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "9b9bb1188d53"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "9b9bb1188d53"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "9b9bb1188d53"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "217af9081aaa"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "217af9081aaa"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "217af9081aaa"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "217af9081aaa"
