# The fusion paper with none of our additions: its engines, and Table 7's features only. It needs
# FSL and SynthStrip, or the preprocessing image. docs/params.md explains every key.

synthetic: null
data:
  format: adni
  tracer: AV1451
  pet_level: uniform_6mm
  visits: pooled  # as in the paper, held-out people are scored on their later scans too
  windows: {t1: 180, diagnosis: 180, plasma: 180}
# The question. With these values it is the diagnosis: see docs/questions.md.
target: {classes: null, ordered: true, column: null,
         among: null, converts_to: null, within_months: null}
preprocess: {extract: synthstrip, bias: fast, register: flirt, warp: null}
qc: {most_failed: 0.2}
features: {additions: false}
folds: {k: 5, seeds: [7], inner: 5, hold_out: people}

branches:
  tab:
    model: tabular_search
    paper: fusion.tab
    regions: ["*.*.mean", "*.*.median", "*.*.std", "*.*.iqr", "*.*.p[79][05]", "*.*.tmean10",
              "*_robust", "*_over_global_*", "*.*.nvox", "*.*.coverage", "*.*.used_eroded"]
    covariates: [age, sex]
    top_k: [20, 50, 100]
    c: [0.01, 0.03, 0.1, 0.3, 1, 3]
    l1_ratio: [0.1, 0.5, 0.9]
    select: fusion_paper
  mri:
    model: densenet3d
    paper: fusion.mri
    modality: t1
    shape: [91, 109, 91]
    loss: {name: weighted_ce}
    select: balanced
    members: 1
    training: {epochs: 80, least_epochs: 1, patience: 15, batch: 8, accumulate: 2, learning_rate: 0.0002,
               warmup_epochs: 0, average_epochs: 0, scans: one}
  pet:
    model: densenet3d
    paper: fusion.pet
    modality: pet
    shape: [91, 109, 91]
    loss: {name: focal, beta: 0.999, gamma: 1.5, smoothing: 0.01, alpha: [1.0, 1.2, 1.0]}
    select: cost_sensitive
    members: 1
    training: {epochs: 80, least_epochs: 1, patience: 15, batch: 8, accumulate: 2, learning_rate: 0.0002,
               warmup_epochs: 0, average_epochs: 0}
  hier:
    model: hierarchical
    paper: fusion.hier
    shape: [91, 109, 91]
    ad_gate: 0.45
    select: balanced
    training: {epochs: 80, least_epochs: 1, patience: 15, batch: 8, accumulate: 2, learning_rate: 0.0002,
               warmup_epochs: 0, average_epochs: 0}

baselines:
  age_sex: {model: logistic, features: [age, sex]}
  biomarkers:
    model: logistic
    features: [age, sex, plasma.ptau217, pet.macro_tau_ad_signature.p90_over_global_median,
               mri.macro_hippocampus.mean_over_global_mean]

benchmark: {}
explain: {right: 6, wrong: 3}

fusion:
  w_tab: 0.55
  w_mri: 0.15
  w_pet: 0.15
  w_hier: 0.15
  soft_decision: {branches: [hier], confidence: 0.8}

stack: {primary_anchor: tabular, select: fusion_paper, lambdas: [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
uncertainty: {coverage: 0.9, mci_recall: null}
evaluate: {metric: macro_f1, primary: [fusion, tab], replicates: 2000}
