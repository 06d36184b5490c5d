package lakedex.spark.source

import java.util.Locale

import scala.util.Try

import org.apache.hadoop.fs.Path
import org.apache.orc.OrcConf
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{And, Attribute, Expression, Literal}
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan, Project}
import org.apache.spark.sql.catalyst.util.{DropMalformedMode, FailFastMode, ParseMode, PermissiveMode}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

import lakedex.spark.core.{HadoopPaths, Out, Scalars}
import lakedex.spark.plan.{Part, ScanPlan}

/** Plain files, as Spark has listed them. */
private[lakedex] final class FileSource private (spark: SparkSession, relation: LogicalRelation,
    stored: HadoopFsRelation, format: String)
    extends Source {
  private val options = stored.options.map { case (key, value) => key.toLowerCase(Locale.ROOT) -> value }

  /** The folder that holds all the paths, as for a glob; or the only path. */
  private val root: String = options.get("basepath").map(HadoopPaths.qualified(_, spark)).getOrElse {
    val paths = stored.location.rootPaths.map(HadoopPaths.toCore(_).split('/').toList)
    paths.reduce((some, other) => some.zip(other).takeWhile(pair => pair._1 == pair._2).map(_._1)).mkString("/")
  }

  override def tableId: String = s"$format:$root"
  override def location: Location = Location(root, format, reading)
  override def partitionColumns: Seq[String] = stored.partitionSchema.map(_.name)

  private def reading: Option[Reading] = {
    val conf = spark.sessionState.conf
    // Names with a dot are Hadoop's, and may hold credentials.
    val decisive = options.filter { case (key, _) => !FileSource.ListingOptions(key) && !key.contains('.') }
    val isText = format == "csv" || format == "json"
    val corruptColumn = options.getOrElse(Malformed.ColumnOption, conf.columnNameOfCorruptRecord)
    if (!isText && decisive.nonEmpty) refuse(s"are read with the option ${decisive.keys.min}")
    if (stored.dataSchema.exists(_.metadata.contains("EXISTS_DEFAULT"))) refuse("are read with default values")
    if (conf.parquetFieldIdReadEnabled && ParquetUtils.hasFieldIds(stored.dataSchema)) refuse("are read by field ids")
    if (stored.bucketSpec.isDefined) refuse("are bucketed by Spark")
    val fromSession = Map("timezone" -> conf.sessionLocalTimeZone,
      "timeparserpolicy" -> conf.getConf(SQLConf.LEGACY_TIME_PARSER_POLICY).toString)
    val ofMalformed = Seq(
      ("mode" -> FailFastMode.name, mode == FailFastMode),
      (Malformed.ColumnOption -> corruptColumn, stored.dataSchema.fieldNames.contains(corruptColumn)),
      (Malformed.PartialOption -> "false", format == "json" && !conf.jsonEnablePartialResults)
    ).collect { case (option, true) => option }
    if (isText) Some(Reading(stored.dataSchema, fromSession ++ decisive - "mode" ++ ofMalformed)) else None
  }

  private def mode: ParseMode = options.get("mode").fold[ParseMode](PermissiveMode)(ParseMode.fromString)

  /** Which lines Spark drops depends on the columns that a query reads. And a broken line of JSON is all NULL, unless a
    * filter has already dropped it for a value before the break.
    */
  override def rereadsRows(filters: Seq[Expression]): Boolean =
    mode == DropMalformedMode || format == "json" && mode == PermissiveMode && {
      val onData = filters.filterNot(_.references.forall(column => partitionColumns.contains(column.name)))
      onData.nonEmpty && !onData.exists(rejectsNulls)
    }

  private def rejectsNulls(filter: Expression): Boolean = {
    val onNulls = filter.transform {
      case column: Attribute if !partitionColumns.contains(column.name) => Literal(null, column.dataType)
    }
    onNulls.references.isEmpty && Try(onNulls.eval() != true).getOrElse(false)
  }

  private def matchesByPosition: Boolean = format == "orc" && {
    val conf = spark.sessionState.newHadoopConfWithOptions(stored.options)
    if (OrcConf.FORCE_POSITIONAL_EVOLUTION_LEVEL.getLong(conf) != 1) refuse("have their fields matched by position")
    OrcConf.FORCE_POSITIONAL_EVOLUTION.getBoolean(conf)
  }

  private lazy val listed: Seq[PartitionDirectory] = stored.location.listFiles(Nil, Nil)

  override def describe(parts: Seq[Part], out: Out): Unit = {
    val paths = listed.flatMap(_.files).map(file => HadoopPaths.toCore(file.getPath))
    val isOneFile = paths == Seq(root)
    if (paths.isEmpty || paths.distinct.size < paths.size) refuse("are none, or are listed twice")
    if (!isOneFile && !paths.forall(_.startsWith(root + "/"))) refuse("have partitions elsewhere")
    if (root.exists("*?[".contains(_))) refuse("have a wildcard in their folder's name")
    val listing = new Out().flag(isOneFile).flag(matchesByPosition).text(reading.fold("")(_.text))
    for (columns <- Seq(stored.dataSchema, stored.partitionSchema)) listing.list(columns.map(_.name))(listing.text)
    for (folder <- listed; file <- folder.files if file.getLen > 0) {
      listing.text(if (isOneFile) file.getPath.getName else HadoopPaths.toCore(file.getPath).drop(root.length + 1))
      listing.varint(file.getLen).zigzag(file.getModificationTime)
      listing.list(folder.values.toSeq(stored.partitionSchema))(value => Scalars.write(Scalars.of(value), listing))
    }
    out.text(tableId).text(format).text(root).bytes(listing.toArray)
  }

  override def scan(plan: ScanPlan, parts: Seq[Part], filters: Seq[Expression]): LogicalPlan = {
    val subset = new SomeFiles(stored.location, plan.scannedFiles.map(_.path).toSet, plan.scannedFiles.map(_.bytes).sum)
    val narrowed = stored.copy(location = subset)(stored.sparkSession)
    FileSource.scanOf(relation.copy(relation = narrowed, catalogTable = None), parts, filters)
  }

  private def refuse(cause: String): Nothing = throw new Declined(s"The files of '$root' $cause.")
}

private[lakedex] object FileSource {
  private val Formats = Seq("Parquet", "Orc", "CSV", "Json").map { name =>
    val format = name.toLowerCase(Locale.ROOT)
    s"org.apache.spark.sql.execution.datasources.$format.${name}FileFormat" -> format
  }.toMap + ("org.apache.spark.sql.avro.AvroFileFormat" -> "avro")

  /** These decide only the files and the schema, which lakedex takes from Spark. */
  private val ListingOptions = Set(
    "path",
    "paths",
    "basepath",
    "mergeschema",
    "inferschema",
    "samplingratio",
    "recursivefilelookup",
    "pathglobfilter",
    "modifiedbefore",
    "modifiedafter",
    "compression",
    "__partition_columns"
  )

  def apply(spark: SparkSession, relation: LogicalRelation, stored: HadoopFsRelation): Option[Source] =
    stored.location match {
      case _: PartitioningAwareFileIndex | _: CatalogFileIndex if stored.location.rootPaths.nonEmpty =>
        Formats.get(stored.fileFormat.getClass.getName).map(new FileSource(spark, relation, stored, _))
      case _ => None
    }

  def scanOf(relation: LogicalRelation, parts: Seq[Part], filters: Seq[Expression]): LogicalPlan =
    Project(parts.map(_.named), filters.reduceOption(And).fold[LogicalPlan](relation)(Filter(_, relation)))
}

/** The files of a listing that no index stands in for. */
private final class SomeFiles(all: FileIndex, paths: Set[String], override val sizeInBytes: Long) extends FileIndex {
  override def rootPaths: Seq[Path] = all.rootPaths
  override def partitionSchema: StructType = all.partitionSchema
  override def inputFiles: Array[String] = paths.toArray
  override def refresh(): Unit = ()

  override def listFiles(partitionFilters: Seq[Expression], dataFilters: Seq[Expression]): Seq[PartitionDirectory] =
    all.listFiles(partitionFilters, dataFilters)
      .map(folder => folder.copy(files = folder.files.filter(file => paths(HadoopPaths.toCore(file.getPath)))))
      .filter(_.files.nonEmpty)
}
