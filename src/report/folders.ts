export interface ReportFolders {
  /** The iteration that the results are from. */
  source: string
  /** Where the report goes. */
  target: string
}
