cvi_summary:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/cvi_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_hat:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/03_assessment/eta_hat.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

coverage_segments:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/coverage_segments.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

ert_table:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/ert_table.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_reliability:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/eta_reliability.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_profile:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/eta_profile.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_drivers:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/eta_drivers.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

coverage_models:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/03_assessment/coverage_models.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

assessment_notes:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/03_assessment/assessment_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

coverage_tables:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/03_assessment/coverage_tables.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}
