# Raise a step's revision when its results change; docs/architecture.md says how.
# `python -m tests.revisions` writes `uses`, `libraries` and `code`.

stage.ingest:
  revision: 4
  module: stages.ingest
  uses: []
  libraries: [nibabel, numpy]
  code: "82d90d63d984"
stage.preprocess:
  revision: 2
  module: stages.preprocess
  uses: [atlas, t1, anatomy, pet, qc_picture, visit]
  libraries: [nibabel, numpy, scipy]
  code: "7b71ec73f53d"
stage.features:
  revision: 3
  module: stages.features
  uses: [atlas, cerebra, features]
  libraries: [nibabel, numpy, scipy, torch]
  code: "952df050c4e7"
stage.folds:
  revision: 2
  module: stages.folds
  uses: []
  libraries: [numpy, scikit-learn, scipy]
  code: "4976a0a2f2ca"
stage.train:
  revision: 2
  module: stages.train
  uses: [atlas, cerebra, features, model_input, fit]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "6fb27ab3964d"
stage.explain:
  revision: 2
  module: stages.explain
  uses: [atlas, cerebra, features, model_input, volume_input, voxel_maps, fit, model.voxel]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "9465d55ad9a6"
stage.fuse:
  revision: 1
  module: stages.fuse
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "632239a47415"
stage.stack:
  revision: 1
  module: stages.stack
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "df3b159410a6"
stage.evaluate:
  revision: 3
  module: stages.evaluate
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "30ea5cd20fce"
stage.uncertainty:
  revision: 2
  module: stages.uncertainty
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "8b4f59a8bf69"
stage.report:
  revision: 3
  module: stages.report
  uses: [atlas, cerebra, model_input]
  libraries: [nibabel, numpy, scikit-learn, scipy, torch]
  code: "1d69371f4c82"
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
  code: "a618ea878be1"
anatomy:
  revision: 5
  module: alzfuse.imaging.steps.anatomy
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "7e8db4c6d150"
pet:
  revision: 4
  module: alzfuse.imaging.steps.pet
  uses: [atlas]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "047bf64ad14b"
qc_picture:
  revision: 3
  module: alzfuse.imaging.steps.picture
  uses: [atlas, cerebra]
  libraries: [antspyx, dcm2niix, deepbet, nibabel, numpy, pydicom, scipy, torch]
  code: "16a760a2c498"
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
  code: "b7254d759f69"
signature:
  revision: 1
  module: alzfuse.audit.duplicates
  uses: []
  libraries: [nibabel, numpy, scipy]
  code: "a79097bad088"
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
  code: "16e5b7fd1e7c"
vote:
  revision: 1
  module: alzfuse.deploy.vote
  uses: [model_input, fit]
  libraries: [numpy, scikit-learn, scipy]
  code: "a045a3268b50"
model.logistic:
  revision: 1
  module: alzfuse.models.tabular.logistic
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "81fb8712e91c"
model.sklearn:
  revision: 1
  module: alzfuse.models.adapters.estimator
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "c9324080e3ab"
model.torch:
  revision: 1
  module: alzfuse.models.adapters.network
  uses: [model_input, volume_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "609fdb718520"
model.xgboost:
  revision: 1
  module: alzfuse.models.tabular.boosting
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, xgboost]
  code: "fc3c9c547c63"
model.tabular_search:
  revision: 1
  module: alzfuse.models.tabular.search
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy]
  code: "d2e58b00fb49"
model.densenet3d:
  revision: 1
  module: alzfuse.models.networks.densenet3d
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "7f4d273a309c"
model.hierarchical:
  revision: 1
  module: alzfuse.models.hierarchical.model
  uses: [model_input, model.densenet3d]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "65fa8731bfc0"
model.voxel:
  revision: 2
  module: alzfuse.models.voxel.model
  uses: [model_input, voxel_maps]
  libraries: [numpy, scikit-learn, scipy]
  code: "5df610210267"
model.tabular_mlp:
  revision: 1
  module: alzfuse.models.benchmark.mlp
  uses: [model_input]
  libraries: [numpy, scikit-learn, scipy, torch]
  code: "99da60595a0c"
model.resnet50:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "3e1b4739cd33"
model.densenet121:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "3e1b4739cd33"
model.vit_b16:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "3e1b4739cd33"
model.densenet_concat:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "3e1b4739cd33"
model.trifuse:
  revision: 1
  module: alzfuse.models.benchmark.slice_models
  uses: [model_input, slice_input]
  libraries: [numpy, scikit-learn, scipy, timm, torch]
  code: "3e1b4739cd33"
model.resnet18_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "9afcbcf8b3bf"
model.swin_3d:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "9afcbcf8b3bf"
model.hcct:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "9afcbcf8b3bf"
model.cnn_vswin:
  revision: 1
  module: alzfuse.models.benchmark.volume_models
  uses: [model_input, volume_input]
  libraries: [monai, numpy, scikit-learn, scipy, torch]
  code: "9afcbcf8b3bf"
