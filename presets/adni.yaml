# The fusion paper at full size, with engines that need only pip. The networks need a GPU to finish
# in hours. docs/params.md explains every key.

synthetic: null
data:
  format: adni
  tracer: AV1451
  pet_level: uniform_6mm
  windows: {t1: 180, diagnosis: 180, plasma: 180}
# The question. With these values it is the diagnosis: see docs/questions.md.
target: {classes: null, ordered: true, column: null,
         among: null, converts_to: null, within_months: null}
preprocess: {extract: deepbet, bias: n4, register: torch, warp: torch}
qc: {most_failed: 0.2}
features: {additions: true}
folds: {k: 5, seeds: [7], inner: 5, hold_out: people}

branches:
  tab:
    model: tabular_search
    paper: fusion.tab
    covariates: [age, sex, mri.head_size]
    top_k: [20, 50, 100]
    c: [0.01, 0.03, 0.1, 0.3, 1, 3]
    l1_ratio: [0.1, 0.5, 0.9]
  mri:
    model: densenet3d
    paper: fusion.mri
    modality: t1
    shape: [91, 109, 91]
    loss: {name: weighted_ce}
    members: 1
    training: {epochs: 80, patience: 15, batch: 8, accumulate: 2, learning_rate: 0.0002, scans: one}
  pet:
    model: densenet3d
    paper: fusion.pet
    modality: pet
    shape: [91, 109, 91]
    loss: {name: focal, beta: 0.999, gamma: 1.5, smoothing: 0.01}
    members: 1
    training: {epochs: 80, patience: 15, batch: 8, accumulate: 2, learning_rate: 0.0002}
  hier:
    model: hierarchical
    paper: fusion.hier
    shape: [91, 109, 91]
    ad_gate: 0.45
    training: {epochs: 80, patience: 15, batch: 8, accumulate: 2, learning_rate: 0.0002}

baselines:
  age_sex: {model: logistic, features: [age, sex]}
  biomarkers:
    model: logistic
    features: [age, sex, plasma.ptau217, pet.meta_temporal.suvr_native, mri.hippocampus.icv_fraction]
  voxels: {model: voxel, modality: t1, modulated: true}

benchmark: {}
explain: {right: 6, wrong: 3}

fusion:
  w_tab: 0.55
  w_mri: 0.15
  w_pet: 0.15
  w_hier: 0.15
  soft_decision: {branches: [hier], confidence: 0.8}

stack: {primary_anchor: tabular, lambdas: [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
uncertainty: {coverage: 0.9, mci_recall: null}
evaluate: {metric: macro_f1, primary: [fusion, tab], replicates: 2000}
