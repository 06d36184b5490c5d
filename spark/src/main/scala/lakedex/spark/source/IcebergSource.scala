package lakedex.spark.source

import java.util.Locale

import org.apache.iceberg.hadoop.HadoopTableOperations
import org.apache.iceberg.spark.source.SparkTable
import org.apache.iceberg.{BaseTable, BatchScan}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.catalyst.util.quoteIfNeeded
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.lakedexbridge.Internals

import lakedex.spark.core.{Column, Out}
import lakedex.spark.exec.FileRead
import lakedex.spark.plan.{DataFileScan, Part, ScanPlan}

private[lakedex] final class IcebergSource private (spark: SparkSession, relation: DataSourceV2Relation,
    sparkTable: SparkTable, table: BaseTable)
    extends Source {
  private def metadata = table.operations().current()
  private def isByPath = table.operations().isInstanceOf[HadoopTableOperations] || table.name.contains('/')

  def metadataPath: String = metadata.metadataFileLocation

  def refreshed(): IcebergSource = {
    table.refresh()
    this
  }

  override def tableId: String = Option(metadata.uuid).fold(table.location)(_.toLowerCase(Locale.ROOT))

  /** A folder with a version hint needs no catalog, so DuckDB finds such a table too. */
  override def location: Location = (relation.catalog, relation.identifier) match {
    case (Some(catalog), Some(name)) if !isByPath =>
      Location((catalog.name +: name.namespace :+ name.name).map(quoteIfNeeded).mkString("."), "iceberg")
    case _ => Location(table.location, "iceberg")
  }

  override lazy val files: Option[IcebergFiles] = {
    val others = Seq("write.data.path", "write.metadata.path").flatMap(key => Option(table.properties.get(key)))
    if (table.properties.containsKey("encryption.key-id")) refuse("is encrypted")
    Some(new IcebergFiles(table.io, if (isByPath) Nil else table.location +: others))
  }

  override def describe(parts: Seq[Part], out: Out): Unit = {
    val scan = ownScan(parts)
    val snapshot = Option(scan.snapshot).getOrElse(refuse("has no snapshot yet"))
    val schemaId = (Seq[Integer](table.schema.schemaId) ++ Option(snapshot.schemaId)).find { id =>
      val schema = table.schemas.get(id)
      scan.schema.columns.stream.allMatch(column => column == schema.findField(column.fieldId))
    }
    val now = metadata
    if (now.metadataFileLocation == null) refuse("has changes that are not committed")
    out.text(tableId).text("iceberg").text(now.metadataFileLocation).text(s"${now.uuid} ${now.lastUpdatedMillis}")
      .zigzag(snapshot.snapshotId).zigzag(schemaId.getOrElse(refuse("has changed its schema meanwhile")).longValue)
  }

  /** Options, branches and session settings all have their say in it. Building it reads no manifest. */
  private def ownScan(parts: Seq[Part]): BatchScan = {
    val builder = sparkTable.newScanBuilder(relation.options)
    val columns = parts.map(_.root).distinct.filter(column => sparkTable.schema.fieldNames.contains(column.name))
    builder.asInstanceOf[SupportsPushDownRequiredColumns].pruneColumns(DataTypeUtils.fromAttributes(columns))
    IcebergScan.of(builder.build()).getOrElse(refuse("is empty, or is not read as one whole snapshot")).scan
  }

  /** Iceberg's own scan would read every manifest to find these files. */
  override def scan(plan: ScanPlan, parts: Seq[Part], filters: Seq[Expression]): LogicalPlan = {
    val fields = Column.fieldsFor(plan.columns ++ plan.equalityDeletes.flatMap(_.columns))
    val reader = files.get.reader(spark, fields, filters.flatMap(Internals.asSourceFilter))
    val values = plan.columns.map(_.in(fields))
    DataFileScan(parts.map(_.attribute), new FileRead(plan.scannedFiles, plan.equalityDeletes, reader, values))
  }

  private def refuse(cause: String): Nothing = throw new Declined(s"The Iceberg table ${table.name} $cause.")
}

private[lakedex] object IcebergSource {

  /** Nothing for a metadata table. */
  def apply(spark: SparkSession, relation: DataSourceV2Relation): Option[Source] = {
    val sparkTable = relation.table.asInstanceOf[SparkTable]
    Some(sparkTable.table).collect { case table: BaseTable => new IcebergSource(spark, relation, sparkTable, table) }
  }
}
