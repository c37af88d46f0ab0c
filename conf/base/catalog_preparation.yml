book_fingerprint:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/book_fingerprint.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

clean_book:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/clean_book.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

excluded_rows:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/excluded_rows.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

data_quality:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/01_preparation/data_quality.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

book_schema:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/01_preparation/book_schema.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

book_notes:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/book_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

book_parts:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/book_parts.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

split_summary:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/01_preparation/split_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

split_notes:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/split_notes.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

prepared_book:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/01_preparation/prepared_book.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

base_models:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/01_preparation/base_models.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

feature_bins:
  type: covermap.runs.datasets.FittedDataset
  filepath: ${globals:data_dir}/01_preparation/feature_bins.fitted.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

model_summary:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/01_preparation/model_summary.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

model_lift:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/01_preparation/model_lift.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

prediction_ranges:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/prediction_ranges.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

drift_tests:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/01_preparation/drift_tests.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

drift_verdict:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/01_preparation/drift_verdict.json
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}

population_profile:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/01_preparation/population_profile.parquet
  versioned: true
  metadata: {kedro-viz: {layer: preparation}}
