book_fingerprint:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/book_fingerprint.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

clean_book:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/clean_book.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

excluded_rows:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/excluded_rows.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

data_quality:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/01_preparation/data_quality.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

book_schema:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/01_preparation/book_schema.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

book_notes:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/book_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

book_parts:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/book_parts.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

split_summary:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/01_preparation/split_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

split_notes:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/split_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

prepared_book:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/prepared_book.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

base_models:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/01_preparation/base_models.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

feature_bins:
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/01_preparation/feature_bins.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

model_summary:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/01_preparation/model_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

model_lift:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/01_preparation/model_lift.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

prediction_ranges:   # the extremes are single policies' values, so it has no preview
  type: covermap.project.datasets.EntryDataset
  filepath: ${globals:data_dir}/01_preparation/prediction_ranges.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

drift_tests:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/01_preparation/drift_tests.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

drift_verdict:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/drift_verdict.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

population_profile:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/01_preparation/population_profile.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}
