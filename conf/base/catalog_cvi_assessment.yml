cvi_summary:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/cvi_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_hat:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/03_assessment/eta_hat.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

coverage_segments:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/coverage_segments.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

ert_table:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/ert_table.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_reliability:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/eta_reliability.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_profile:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/eta_profile.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

eta_drivers:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/eta_drivers.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

coverage_models:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/03_assessment/coverage_models.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

assessment_notes:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/03_assessment/assessment_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}

coverage_tables:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/03_assessment/coverage_tables.parquet
  versioned: true
  metadata: {kedro-viz: {layer: assessment}}
