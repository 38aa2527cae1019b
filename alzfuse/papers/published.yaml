# What the two papers report.

# What a model must be, to be set beside each row.
rows:
  fusion.tab: {model: tabular_search}
  fusion.mri: {model: densenet3d, modality: t1}
  fusion.pet: {model: densenet3d, modality: pet}
  fusion.hier: {model: hierarchical}
  benchmark.age: {model: logistic}
  benchmark.demographics: {model: xgboost}
  benchmark.xgboost: {model: xgboost}
  benchmark.tabular_mlp: {model: tabular_mlp}
  benchmark.resnet50: {model: resnet50}
  benchmark.densenet121: {model: densenet121}
  benchmark.resnet18_3d: {model: resnet18_3d}
  benchmark.vit_b16: {model: vit_b16}
  benchmark.swin_3d: {model: swin_3d}
  benchmark.hcct: {model: hcct}
  benchmark.cnn_vswin: {model: cnn_vswin}
  benchmark.densenet_concat: {model: densenet_concat}
  benchmark.trifuse: {model: trifuse}
  benchmark.trifuse_axial: {model: trifuse}
  benchmark.trifuse_mean_pool: {model: trifuse}
  benchmark.trifuse_no_table: {model: trifuse}
  benchmark.trifuse_concat: {model: trifuse}
  benchmark.trifuse_weighted_ce: {model: trifuse}

# ADNI, 881 people, pooled over five folds. `meta` is Table 8's, `meta_mci` that of Tables 6 and 16.
fusion:
  tab: {accuracy: 0.671, balanced_accuracy: 0.605, macro_f1: 0.590, auc: 0.791, f1_MCI: 0.400}
  mri: {accuracy: 0.649, balanced_accuracy: 0.577, macro_f1: 0.562, auc: 0.718, f1_MCI: 0.361}
  pet: {accuracy: 0.623, balanced_accuracy: 0.606, macro_f1: 0.580, auc: 0.746, f1_MCI: 0.411}
  hier: {accuracy: 0.628, balanced_accuracy: 0.610, macro_f1: 0.594, auc: 0.760, f1_MCI: 0.455}
  fusion: {accuracy: 0.703, balanced_accuracy: 0.660, macro_f1: 0.652, auc: 0.804, f1_MCI: 0.496}
  superlearner: {accuracy: 0.697, macro_f1: 0.647, f1_MCI: 0.489}
  meta: {accuracy: 0.687, f1_MCI: 0.482}
  meta_mci: {accuracy: 0.672, balanced_accuracy: 0.614, macro_f1: 0.630, auc: 0.803, f1_MCI: 0.507}
  meta_platt: {accuracy: 0.700, f1_MCI: 0.328}
  meta_isotonic: {accuracy: 0.696, f1_MCI: 0.306}

# OASIS-1, 198 people. Each row: macro-F1, its SD, balanced accuracy, and F1 or recall of AD.
benchmark:
  models:
    densenet_concat: [0.497, 0.062, 0.525, 0.390]
    trifuse: [0.488, 0.066, 0.508, 0.367]
    xgboost: [0.474, 0.065, 0.473, 0.377]
    vit_b16: [0.462, 0.085, 0.490, 0.323]
    densenet121: [0.449, 0.077, 0.468, 0.365]
    hcct: [0.407, 0.078, 0.450, 0.279]
    swin_3d: [0.403, 0.085, 0.442, 0.280]
    tabular_mlp: [0.390, 0.097, 0.442, 0.412]
    resnet50: [0.368, 0.074, 0.399, 0.205]
    resnet18_3d: [0.354, 0.069, 0.413, 0.240]
    cnn_vswin: [0.354, 0.078, 0.400, 0.242]
  ablations:
    trifuse_axial: [0.477, 0.071, 0.497, 0.338]
    trifuse_mean_pool: [0.465, 0.083, 0.497, 0.367]
    trifuse_no_table: [0.390, 0.103, 0.431, 0.234]
    trifuse_concat: [0.487, 0.053, 0.514, 0.373]
    trifuse_weighted_ce: [0.500, 0.054, 0.518, 0.413]
    trifuse: [0.488, 0.066, 0.508, 0.367]
  baselines:
    age: [0.324, 0.014, 0.390, 0.589]
    demographics: [0.417, 0.015, 0.417, 0.167]
    xgboost: [0.480, 0.014, 0.476, 0.367]

# The same paper's section 8.2: the macro-F1 of XGBoost.
subgroups:
  age: {under 70: 0.735, 80 and over: 0.401}
  sex: {M: 0.486, F: 0.440}
