package lakedex.spark.source

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project, SubqueryAlias}
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.{AnalysisException, Dataset, SparkSession}

import lakedex.spark.core.HadoopPaths
import lakedex.spark.{NotFoundException, UsageException}

/** Finds the Source of a relation. It goes by class names, since Iceberg and Delta need not be there. */
private[lakedex] object Sources {
  private val DeltaIndexes = Set("TahoeLogFileIndex", "PreparedDeltaFileIndex")

  def of(spark: SparkSession, plan: LogicalPlan): Option[Source] = plan match {
    case relation: DataSourceV2Relation if relation.table.getClass.getName == IcebergTable =>
      IcebergSource(spark, relation)
    case relation: LogicalRelation =>
      relation.relation match {
        case files: HadoopFsRelation if DeltaIndexes(files.location.getClass.getSimpleName) =>
          Some(new DeltaSource(spark, relation, files))
        case files: HadoopFsRelation => FileSource(spark, relation, files)
        case _ => None
      }
    case _ => None
  }

  /** The same for the scan by which DELETE, UPDATE or MERGE finds its rows. */
  def ofTarget(spark: SparkSession, plan: LogicalPlan): Option[Source] = plan match {
    case relation: DataSourceV2Relation =>
      Internals.asReading(relation).flatMap(of(spark, _))
    case relation: LogicalRelation =>
      Some(relation.relation).collect {
        case files: HadoopFsRelation if files.location.getClass.getSimpleName == "TahoeBatchFileIndex" =>
          Some(new DeltaSource(spark, relation, files)).filter(_.isChanged)
      }.flatten
    case _ => None
  }

  private final val IcebergTable = "org.apache.iceberg.spark.source.SparkTable"

  def ofFrame(frame: Dataset[_]): Source = {
    def bare(plan: LogicalPlan): LogicalPlan = plan match {
      case alias: SubqueryAlias => bare(alias.child)
      case Project(columns, child) if columns.forall(isUnchanged) => bare(child)
      case _ => plan
    }
    def isUnchanged(column: Any) = column match {
      case padded: Alias => CharVarcharUtils.getRawType(padded.metadata).isDefined
      case other => other.isInstanceOf[Attribute]
    }
    of(frame.sparkSession, bare(frame.queryExecution.analyzed)).getOrElse(throw new UsageException(
        "The source must be one whole Iceberg or Delta table, or Parquet, ORC, Avro, CSV or JSON files, " +
          "without filters or computed columns. Give what spark.table() or spark.read returns."))
  }

  /** As in delta.`/path`. */
  private val FormatAndPath = """(?s)(?:\w+\.)+`(?:[^`]|``)*/(?:[^`]|``)*`""".r

  /** A table's name in one of Spark's catalogs, or else a path. Without a Source the core finds the format. */
  def named(spark: SparkSession, name: String, format: Option[String], options: Map[String, String])
      : Either[Location, Source] = {
    if (name.isEmpty) throw new UsageException("The source is empty. Give a table's name or path, or a DataFrame.")
    val isTable = name match {
      case FormatAndPath(_*) => unlessUnknown(spark.table(name)).isDefined || noTable(name)
      case _ => !name.contains('/') && unlessUnknown(spark.catalog.tableExists(name)).contains(true)
    }
    val isText = format.exists(Set("csv", "json"))
    if (options.nonEmpty && (isTable || !isText))
      throw new UsageException("Reader options are for CSV and JSON files. Give that format, or leave them out.")
    if (isTable) Right(ofFrame(spark.table(name)))
    else if (!isText) Left(Location(HadoopPaths.qualified(name, spark), format.getOrElse("")))
    else {
      val reader = Reading.of(options)
        .fold(spark.read.options(options))(reading => spark.read.options(reading.options).schema(reading.schema))
      Right(ofFrame(unlessUnknown(reader.format(format.get).load(name)).getOrElse(noTable(name))))
    }
  }

  /** For a name that was taken as a path since no catalog has it: fails if it was rather meant as a table's. */
  def requireAt(spark: SparkSession, name: String): Unit = if (!name.exists("/*?[".contains(_))) {
    val (conf, place) = (spark.sessionState.newHadoopConf(), HadoopPaths.qualified(name, spark))
    val path = HadoopPaths.toHadoop(place, conf)
    if (!HadoopPaths.fileSystemOf(path, conf).exists(path))
      throw new NotFoundException(s"Spark's catalogs have no table '$name'. Check the name with SHOW TABLES, and " +
        s"the session's catalogs. Nor are there files at '$place'.")
  }

  def icebergNamed(spark: SparkSession, name: String): IcebergSource =
    unlessUnknown(ofFrame(spark.table(name))) match {
      case Some(iceberg: IcebergSource) => iceberg.refreshed()
      case _ => noTable(name)
    }

  private def noTable(name: String): Nothing =
    throw new NotFoundException(s"Spark finds no table at '$name'. Check the name, and the session's catalogs.")

  private def unlessUnknown[A](lookUp: => A): Option[A] =
    try Some(lookUp)
    catch { case _: AnalysisException => None }
}
