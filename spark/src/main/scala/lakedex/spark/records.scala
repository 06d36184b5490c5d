package lakedex.spark

import org.apache.spark.sql.SparkSession

/** What a maintenance call did.
  *
  * @param files data files indexed (create, refresh), leaves replaced (optimize, purge), or files removed (vacuum)
  * @param bytes written; for vacuum, freed
  * @param rows the deleted rows that a purge erased, or would
  */
final case class Change(name: String, version: Long, changed: Boolean, files: Long, bytes: Long, operation: String,
    message: String, rows: Long)

/** A row of `Lakedex.indexes`.
  *
  * @param state ACTIVE, DELETED, or DAMAGED if its log cannot be read
  * @param coverage the share of the table's bytes that is covered now; nothing if the table is out of reach
  * @param disk_bytes of its whole folder, earlier versions included. It is spelled as the column is
  */
final case class IndexInfo(name: String, source: String, kind: String, keys: Seq[String], include: Seq[String],
    layout: Option[String], buckets: Option[Long], schema: String, location: String, state: String, version: Long,
    snapshot: Option[Long], bytes: Long, coverage: Option[Double], sketches: Option[Map[String, String]],
    text: Option[Seq[String]], disk_bytes: Option[Long])

/** An index in detail, with what the table gained and lost since the last refresh. */
final case class IndexDescription(name: String, source: String, kind: String, keys: Seq[String], include: Seq[String],
    layout: Option[String], buckets: Option[Long], schema: String, location: String, state: String, version: Long,
    snapshot: Option[Long], bytes: Long, coverage: Option[Double], sketches: Option[Map[String, String]],
    text: Option[Seq[String]], partitions: Option[String], rows: Long, runs: Long, files: Long,
    tableSnapshot: Option[Long],
    coveredFiles: Option[Long], appendedFiles: Option[Long], appendedBytes: Option[Long], removedFiles: Option[Long],
    removedBytes: Option[Long], lagSeconds: Option[Double])

/** @param retained false once vacuum has removed its files */
final case class IndexVersion(version: Long, operation: String, snapshot: Option[Long], time: String, runs: Long,
    bytes: Long, retained: Boolean)

/** @param due which of refresh, vacuum and purge has work to do */
final case class IndexStatus(name: String, ok: Boolean, coverage: Option[Double], lagSeconds: Option[Double],
    runs: Long, problems: Seq[String], due: Seq[String])

/** What an audit found in one index.
  *
  * @param state ACTIVE, DELETED, DAMAGED, LEFTOVER (of a killed build or a replaced index) or USAGE (the usage record)
  * @param matches the stored entries that match, or may; a file that cannot be read counts as one
  */
final case class Finding(name: String, state: String, location: String, matches: Long, message: String)

/** @param hasDeletes whether the table may have deleted some of its rows */
final case class MatchingFile(path: String, bytes: Long, hasDeletes: Boolean)

/** The problems that remain in an index, and those that a repair removed. */
final case class Verification(name: String, ok: Boolean, problems: Seq[String], repaired: Seq[String])

/** Why a query does not use an index, and what would change that. */
final case class Reason(index: Option[String], code: String, message: String)

/** A query's plan with and without indexes.
  *
  * @param bytesRead measured, if the query was profiled
  */
final case class Explanation(indexesUsed: Seq[String], indexFiles: Seq[String], dataFiles: Seq[String], bytes: Long,
    filesWithout: Long, bytesWithout: Long, plan: String, planWithout: String, text: String, bytesRead: Option[Long]) {
  override def toString: String = text
}

/** How many data files a lookup on one column reads without an index. */
final case class Analysis(column: String, files: Long, boundedFiles: Long, averageFiles: Double, mostFiles: Long,
    averageBytes: Long, text: String) {
  override def toString: String = text
}

/** An explanation with an index that does not exist. Neither its files nor those that it leads to are listed.
  *
  * @param plan the scans that it would serve, and then today's plan
  */
final case class Forecast(indexesUsed: Seq[String], indexFiles: Seq[String], dataFiles: Seq[String], bytes: Long,
    filesWithout: Long, bytesWithout: Long, plan: String, planWithout: String, text: String, estimatedBytes: Long,
    estimatedSpeedup: Double) {
  override def toString: String = text
}

/** The arguments of `Lakedex.createIndex`. */
final case class IndexDefinition(name: String, source: String, format: String, options: Map[String, String],
    kind: String, keys: Seq[String] = Nil, include: Seq[String] = Nil, layout: String = null, buckets: Int = 0,
    sketches: Map[String, Seq[String]] = Map.empty, text: Seq[String] = Nil)

/** An index that is worth its bytes.
  *
  * @param estimatedSpeedup of the queries that it helps, with all of the advice followed: their geometric mean
  * @param queries their numbers, from 1
  */
final case class Recommendation(name: String, definition: IndexDefinition, estimatedBytes: Long,
    estimatedSpeedup: Double, queries: Seq[Int], queryTexts: Seq[String])(@transient spark: SparkSession) {

  /** Builds the index. */
  def create(): Change = Lakedex(spark).createIndex(
    name,
    definition.source,
    definition.keys,
    definition.include,
    definition.kind,
    definition.layout,
    definition.buckets,
    definition.sketches,
    format = definition.format,
    options = definition.options,
    text = definition.text
  )
}

/** A query that the advice does not count. */
final case class SkippedQuery(number: Int, text: String, problem: String)

/** @param recommendations the most useful first */
final case class Advice(recommendations: Seq[Recommendation], skipped: Seq[SkippedQuery])
