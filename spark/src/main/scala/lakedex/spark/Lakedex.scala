package lakedex.spark

import scala.concurrent.duration.FiniteDuration
import scala.reflect.{ClassTag, classTag}

import org.apache.spark.sql.{DataFrame, Dataset, SparkSession}

import lakedex.spark.core.{Json, Native}
import lakedex.spark.explain.{Advisor, Explainer}

/** Creates, inspects and maintains the indexes in a session's home. Calls throw a `LakedexException`.
  *
  * An optional argument is left out with `null`, 0 or an empty collection.
  */
final class Lakedex(spark: SparkSession) {
  Native.requireKnownSpark()
  private val isOnByDefault = LakedexExtensions.install(spark)

  /** Lets the queries that this session plans from now on use indexes. */
  def enable(): Unit = spark.conf.set(Settings.Enabled, true)
  def disable(): Unit = spark.conf.set(Settings.Enabled, false)
  def isEnabled: Boolean = new Settings(spark).isEnabled(isOnByDefault)

  /** Indexes `source` by `keys`, and stores the columns of `include` beside them.
    *
    * @param layout sorted, hash or zorder
    * @param sketches for the kind "skipping": each column's minmax, bloom or values
    * @param options those of Spark's CSV or JSON reader, for a path with that `format`
    * @param partitions a SQL predicate: only matching files are covered
    * @param replace swaps an index of the same name atomically
    * @param text for the kind "search": the columns to search by substring
    */
  def createIndex(name: String, source: Table, keys: Seq[String] = Nil, include: Seq[String] = Nil,
      kind: String = null, layout: String = null, buckets: Int = 0, sketches: Map[String, Seq[String]] = Map.empty,
      falsePositiveRate: Double = 0, format: String = null, options: Map[String, String] = Map.empty,
      partitions: String = null, ifNotExists: Boolean = false, replace: Boolean = false, text: Seq[String] = Nil)
      : Change =
    run[Change](
      "create_index",
      source,
      "name" -> name,
      "keys" -> keys,
      "include" -> include,
      "text" -> text,
      "kind" -> kind,
      "layout" -> layout,
      "buckets" -> Some(buckets).filter(_ != 0),
      "sketches" -> sketches,
      "false_positive_rate" -> Some(falsePositiveRate).filter(_ != 0),
      "format" -> format,
      "options" -> options,
      "partitions" -> partitions,
      "if_not_exists" -> ifNotExists,
      "replace" -> replace
    ).head

  /** The home's indexes, or those of one table, deleted ones included. Its rows are `IndexInfo`. */
  def indexes(source: Table = null): DataFrame = spark.createDataFrame(run[IndexInfo]("indexes", source))

  def describeIndex(name: String): IndexDescription = run[IndexDescription]("describe_index", null, "name" -> name).head

  /** Oldest first. */
  def history(name: String): Seq[IndexVersion] = run[IndexVersion]("history", null, "name" -> name)

  /** Checks active indexes for damage, and against limits: the table's uncovered share, and the lag. */
  def status(name: String = null, source: Table = null, maxUncovered: Option[Double] = None,
      maxAge: FiniteDuration = null): Seq[IndexStatus] =
    run[IndexStatus]("status", source, "name" -> name, "max_uncovered" -> maxUncovered, "max_age" -> seconds(maxAge))

  /** @param mode incremental, full or quick (metadata only)
    * @param source where the table is now
    */
  def refreshIndex(name: String, mode: String = "incremental", source: Table = null): Change =
    run[Change]("refresh_index", source, "name" -> name, "mode" -> mode).head

  /** Merges runs: the small ones (quick) or all (full). */
  def optimizeIndex(name: String, mode: String = "quick"): Change = change("optimize_index", name, "mode" -> mode)

  /** Takes an index out of use. Its files stay until `vacuumIndex`. */
  def deleteIndex(name: String): Change = change("delete_index", name)
  def restoreIndex(name: String): Change = change("restore_index", name)

  /** Removes a deleted index for good, or an active one's files that fell out of use `grace` (a day) ago and its
    * entries of data files that no longer exist.
    *
    * @param spareDeleted keeps a deleted index restorable until `grace` has passed
    */
  def vacuumIndex(
      name: String, grace: FiniteDuration = null, dryRun: Boolean = false, spareDeleted: Boolean = false): Change =
    change("vacuum_index", name, "grace" -> seconds(grace), "dry_run" -> dryRun, "spare_deleted" -> spareDeleted)

  /** Erases the values of rows that the table no longer has from every file of an index. */
  def purgeIndex(name: String, dryRun: Boolean = false): Change = change("purge_index", name, "dry_run" -> dryRun)

  /** `purgeIndex` for each index that was made of a table or in its place, deleted ones included. */
  def purgeTable(source: Table, dryRun: Boolean = false): Seq[Change] =
    run[Change]("purge_table", source, "dry_run" -> dryRun)

  /** For each of those indexes: how many stored entries match the SQL condition `where`, or may. */
  def audit(source: Table, where: String): Seq[Finding] = run[Finding]("audit", source, "where" -> where)

  /** Refreshes, optimizes and vacuums as far as needed. Returns the actions that changed something. */
  def maintainIndex(
      name: String, maxUncovered: Double = 0, maxRuns: Int = 0, grace: FiniteDuration = null): Seq[Change] =
    run[Change]("maintain_index", null, "name" -> name, "max_uncovered" -> maxUncovered,
      "max_runs" -> Some(maxRuns).filter(_ != 0), "grace" -> seconds(grace))

  /** Checks an index's checksums, and its rows against the table. `repair` rebuilds the damaged parts. */
  def verifyIndex(name: String, repair: Boolean = false): Verification =
    run[Verification]("verify_index", null, "name" -> name, "repair" -> repair).head

  /** The data files that may hold a row that meets the SQL condition `where`. */
  def files(source: Table, where: String, snapshot: Option[Long] = None, format: String = null,
      options: Map[String, String] = Map.empty): Seq[MatchingFile] =
    run[MatchingFile]("files", source, "where" -> where, "snapshot" -> snapshot, "format" -> format,
      "options" -> options)

  /** For each column, how many files a lookup reads without an index. */
  def analyze(source: Table, columns: Seq[String], format: String = null, options: Map[String, String] = Map.empty)
      : Seq[Analysis] = run[Analysis]("analyze", source, "columns" -> columns, "format" -> format, "options" -> options)

  /** Works while disabled. `profile` runs the query, to count what it reads. */
  def explain(query: Dataset[_], profile: Boolean = false): Explanation =
    Explainer.of(query).explain(profile, isEnabled)
  def explain(sql: String): Explanation = explain(sql, profile = false)
  def explain(sql: String, profile: Boolean): Explanation = Explainer.of(spark, sql).explain(profile, isEnabled)

  /** The reason for each index that a query does not use. */
  def whyNot(query: Dataset[_]): Seq[Reason] = Explainer.of(query).whyNot(isEnabled)
  def whyNot(sql: String): Seq[Reason] = Explainer.of(spark, sql).whyNot(isEnabled)

  /** The indexes to add for these SQL scripts.
    *
    * @param budget in bytes, for the tables' present indexes too; by default the size of the tables
    */
  def advise(queries: Seq[String], budget: Option[Long] = None): Advice = new Advisor(spark).advise(queries, budget)

  /** `explain`, as if the table had an index with these arguments of `createIndex`. It reads only a sample. */
  def whatIf(query: Dataset[_], source: Table, keys: Seq[String] = Nil, include: Seq[String] = Nil,
      kind: String = null, layout: String = null, sketches: Map[String, Seq[String]] = Map.empty,
      text: Seq[String] = Nil): Forecast = {
    val arguments = Map("keys" -> keys, "include" -> include, "text" -> text, "kind" -> kind,
      "layout" -> layout, "sketches" -> sketches)
    new Advisor(spark).whatIf(Explainer.of(query), source, arguments, isEnabled)
  }

  private def seconds(duration: FiniteDuration): Option[Double] = Option(duration).map(_.toMillis / 1000.0)

  private def change(function: String, name: String, options: (String, Any)*): Change =
    run[Change](function, null, ("name" -> name) +: options: _*).head

  private def run[A: ClassTag](function: String, table: Table, arguments: (String, Any)*): Seq[A] = Json.records(
    Operations.run(spark, function, Option(table), arguments.filter(_._2 != null).toMap),
    classTag[A].runtimeClass.asInstanceOf[Class[A]])
}

object Lakedex {
  def apply(spark: SparkSession): Lakedex = new Lakedex(spark)
}
