package lakedex.spark.narrow

import java.util.HashMap
import java.util.function.Supplier

import scala.collection.mutable

import org.apache.iceberg.MetadataColumns.{PARTITION_COLUMN_ID, ROW_ID, ROW_POSITION}
import org.apache.iceberg._
import org.apache.iceberg.data.{BaseDeleteLoader, DeleteFilter, DeleteLoader}
import org.apache.iceberg.deletes.DeleteCounter
import org.apache.iceberg.formats.FormatModelRegistry
import org.apache.iceberg.inmemory.InMemoryInputFile
import org.apache.iceberg.io.{CloseableIterable, FileIO, InputFile}
import org.apache.iceberg.mapping.NameMappingParser
import org.apache.iceberg.spark.{SparkSchemaUtil, SparkUtil}
import org.apache.iceberg.types.{Type, Types}
import org.apache.iceberg.util.PartitionUtil
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types.StructType

import lakedex.spark.core.Shared
import lakedex.spark.source.{IcebergScan, Rows}

/** Reads excerpts as Iceberg's RowDataReader reads files, with its readers, constants and deletes. A row then gets the
  * position and the id that it has in its file. It may end with more fields than the scan has.
  */
private[lakedex] final class IcebergExcerpts(@transient private val scan: BatchScan,
    @transient private val tasks: Seq[FileScanTask], io: Shared[FileIO])
    extends Serializable {
  import IcebergExcerpts._

  private val schema = {
    val position = Seq(ROW_POSITION).filter(one => scan.schema.findField(one.fieldId) == null)
    new Schema(columnsOf(scan.schema) ++ position: _*)
  }
  private val partitionType =
    if (schema.findField(PARTITION_COLUMN_ID) == null) null else Partitioning.partitionType(scan.table)
  private val nameMapping = Option(scan.table.properties.get(TableProperties.DEFAULT_NAME_MAPPING))

  /** Those of equality deletes. The table may have dropped them since. */
  private val compared: Map[Int, Types.NestedField] = {
    val schemas = scan.table.schema +: scan.table.schemas.values.toArray(Array.empty[Schema]).sortBy(-_.schemaId)
    val ids = tasks.flatMap(_.deletes.toArray(Array.empty[DeleteFile])).flatMap(file => Option(file.equalityFieldIds))
      .flatMap(_.toArray(Array.empty[Integer])).map(_.intValue).distinct
    ids.map(id => id -> schemas.flatMap(one => Option(one.findField(id))).head).toMap
  }
  // If this Iceberg lacks it, that must show while the scan can still do without.
  wrapperOf(schema)

  def read(files: Seq[(FileScanTask, WantedRows)]): Rows[InternalRow] = {
    val loaded = mutable.Map.empty[String, Any]
    var open: CloseableIterable[InternalRow] = CloseableIterable.empty()
    val rows = files.iterator.flatMap { case (task, wanted) =>
      val deletes = new Deletes(task, loaded)
      val inputs = wanted.excerpts().fold(Seq(Option.empty[Excerpt]))(_.map(Some(_)))
      inputs.iterator.flatMap { excerpt =>
        open.close()
        open = deletes.filter(rowsOf(task, deletes.requiredSchema, excerpt))
        val items = open.iterator()
        Iterator.continually(items).takeWhile(_.hasNext).map(_.next())
      }
    }
    Rows(rows, () => open.close())
  }

  /** All rows of the file if it has no excerpt. */
  private def rowsOf(task: FileScanTask, required: Schema, excerpt: Option[Excerpt]): CloseableIterable[InternalRow] = {
    val path = task.file.location
    val input = excerpt.fold(io.value.newInputFile(path, task.file.fileSizeInBytes))(one =>
      new InMemoryInputFile(path, one.bytes))
    val constants = new HashMap[Integer, Any](
      PartitionUtil.constantsMap(task, partitionType,
        (kind: Type, value: AnyRef) => SparkUtil.internalToSpark(kind, value)))
    // A row that stores no id gets the file's first plus its position. So such rows come out negative.
    val firstId = Option(constants.replace(ROW_ID.fieldId, Long.MinValue)).map(_.asInstanceOf[Long])
    val builder = FormatModelRegistry.readBuilder[InternalRow, AnyRef](task.file.format, classOf[InternalRow], input)
      .project(required).idToConstant(constants).reuseContainers()
    nameMapping.foreach(json => builder.withNameMapping(NameMappingParser.fromJson(json)))
    val Seq(positionAt, idAt) =
      Seq(ROW_POSITION, ROW_ID).map(one => columnsOf(required).indexWhere(_.fieldId == one.fieldId))
    CloseableIterable.transform[InternalRow, InternalRow](
      builder.build(),
      { row =>
        val position = excerpt.fold(row.getLong(positionAt))(_.positionOf(row.getLong(positionAt)))
        row.setLong(positionAt, position)
        if (idAt >= 0 && !row.isNullAt(idAt) && row.getLong(idAt) < 0) row.setLong(idAt, firstId.get + position)
        row
      }
    )
  }

  /** @param loaded keeps delete files for the task's other files */
  private final class Deletes(task: FileScanTask, loaded: mutable.Map[String, Any])
      extends DeleteFilter[InternalRow](task.file.location, task.deletes, (id: Integer) => compared(id), schema,
        new DeleteCounter, true) {
    private lazy val wrap = wrapperOf(requiredSchema)

    override protected def asStructLike(row: InternalRow): StructLike = wrap(row)
    override protected def getInputFile(path: String): InputFile = io.value.newInputFile(path)

    override protected def newDeleteLoader(): DeleteLoader =
      new BaseDeleteLoader((file: DeleteFile) => io.value.newInputFile(file.location, file.fileSizeInBytes)) {
        override protected def canCache(bytes: Long): Boolean = bytes < MostKeptBytes

        override protected def getOrLoad[V](key: String, load: Supplier[V], bytes: Long): V = {
          val value = loaded.synchronized(loaded.get(key)).getOrElse(load.get)
          loaded.synchronized(loaded(key) = value)
          value.asInstanceOf[V]
        }
      }
  }
}

private[lakedex] object IcebergExcerpts {
  private final val MostKeptBytes = 16L << 20

  def columnsOf(schema: Schema): Seq[Types.NestedField] = schema.columns.toArray(Array.empty[Types.NestedField]).toList

  private def wrapperOf(schema: Schema): InternalRow => StructLike = {
    val kind = Class.forName("org.apache.iceberg.spark.source.InternalRowWrapper")
    val wrapper = IcebergScan.opened(kind.getDeclaredConstructor(classOf[StructType], classOf[Types.StructType]))
      .newInstance(SparkSchemaUtil.convert(schema), schema.asStruct)
    val wrap = IcebergScan.opened(kind.getDeclaredMethod("wrap", classOf[InternalRow]))
    row => wrap.invoke(wrapper, row).asInstanceOf[StructLike]
  }
}
