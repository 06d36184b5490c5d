package lakedex.spark.source

import java.math.{BigDecimal, BigInteger}
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.util.{Arrays, HashMap}

import scala.util.Try

import org.apache.iceberg.expressions.{Binder, Expression, Expressions}
import org.apache.iceberg.formats.FormatModelRegistry
import org.apache.iceberg.inmemory.InMemoryInputFile
import org.apache.iceberg.io.{FileIO, InputFile}
import org.apache.iceberg.mapping.{MappedField, MappedFields, NameMapping}
import org.apache.iceberg.spark.SparkSchemaUtil
import org.apache.iceberg.types.{Type, Types}
import org.apache.iceberg.{FileFormat, MetadataColumns, Schema}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.vectorized.ColumnarBatch

import lakedex.spark.core.{DataFile, Field, Kind, Scalars}

/** Reads with Iceberg's own Spark readers, so field ids, defaults and promotions work as in its scans. */
private[lakedex] final class IcebergReader(io: () => FileIO, val fields: Seq[Field], filters: Seq[Expression])
    extends FileReader {
  import IcebergReader._

  @transient private lazy val schema = new Schema(fields.map(nested(_)) :+ MetadataColumns.ROW_POSITION: _*)
  @transient private lazy val byId = fields.flatMap(withDescendants).map(field => field.id -> field).toMap

  override def givesPositions: Boolean = true

  override def open(file: DataFile, start: Long, length: Long): Rows[InternalRow] =
    open(file, io().newInputFile(file.path, file.bytes), start, length, filterFor(file))

  override def openExcerpt(file: DataFile, excerpt: Array[Byte]): Rows[InternalRow] =
    open(file, new InMemoryInputFile(file.path, excerpt), 0, excerpt.length.toLong, Expressions.alwaysTrue())

  private def open(
      file: DataFile, input: InputFile, start: Long, length: Long, filter: Expression): Rows[InternalRow] = {
    val constants = new HashMap[Integer, Any]
    for ((id, value) <- file.constants; field <- byId.get(id)) constants.put(id, field.valueOf(value))

    def read[A](kind: Class[A]): Rows[A] = {
      val builder = FormatModelRegistry
        .readBuilder[A, AnyRef](FileFormat.fromString(file.format), kind, input)
        .project(schema).idToConstant(constants).split(start, length).filter(filter).reuseContainers()
      if (kind == classOf[ColumnarBatch]) builder.recordsPerBatch(BatchRows)
      if (byId.values.exists(_.mappedNames.nonEmpty)) builder.withNameMapping(NameMapping.of(mapping(fields)))
      val iterable = builder.build()
      Rows(scalaIterator(iterable.iterator()), iterable)
    }

    if (file.format != "parquet" || !fields.forall(isPlain)) read(classOf[InternalRow])
    else {
      val batches = read(classOf[ColumnarBatch])
      Rows(batches.flatMap(batch => scalaIterator(batch.rowIterator())), batches)
    }
  }

  /** A file's statistics take a column that it lacks for NULL, whatever a default or its partition says. */
  private def filterFor(file: DataFile): Expression = filters.filter { filter =>
    Try(Binder.boundReferences(schema.asStruct(), Arrays.asList(filter), true)).toOption.exists { ids =>
      scalaIterator(ids.iterator()).map(id => byId(id)).forall { field =>
        isPlain(field) && !file.constants.contains(field.id) && field.kind != Kind.Float32 && field.kind != Kind.Float64
      }
    }
  }.foldLeft[Expression](Expressions.alwaysTrue())(Expressions.and(_, _))
}

private object IcebergReader {
  private final val BatchRows = 4096

  /** The core does not tell fixed from binary, nor does the vectorized reader take nested columns. */
  private def isPlain(field: Field): Boolean = field.kind <= Kind.Text && field.default == null

  private def withDescendants(field: Field): Seq[Field] = field +: field.children.flatMap(withDescendants)

  private def scalaIterator[A](items: java.util.Iterator[A]): Iterator[A] = new Iterator[A] {
    override def hasNext: Boolean = items.hasNext
    override def next(): A = items.next()
  }

  private def mapping(fields: Seq[Field]): MappedFields = MappedFields.of(fields.map { field =>
    MappedField.of(field.id, Arrays.asList(field.mappedNames: _*),
      if (field.isNested) mapping(field.children) else null)
  }: _*)

  private def nested(field: Field): Types.NestedField = {
    val builder = Types.NestedField.optional(field.name).withId(field.id).ofType(typeOf(field))
    if (field.default != null) builder.withInitialDefault(Expressions.lit(defaultOf(field)))
    builder.build()
  }

  private def defaultOf(field: Field): Any = (field.kind, field.default) match {
    case (Kind.Decimal, unscaled) => new BigDecimal(new BigInteger(unscaled.toString), field.scale)
    case (Kind.Text, bytes: Array[Byte]) => new String(bytes, UTF_8)
    case (Kind.Uuid, bytes: Array[Byte]) => Scalars.uuidOf(bytes)
    case (_, bytes: Array[Byte]) => ByteBuffer.wrap(bytes)
    case (_, scalar) => field.valueOf(scalar)
  }

  private def typeOf(field: Field): Type = field.kind match {
    case Kind.Struct => Types.StructType.of(field.children.map(nested): _*)
    case Kind.List => Types.ListType.ofOptional(field.children.head.id, typeOf(field.children.head))
    case Kind.Map =>
      val (key, value) = (field.children.head, field.children.last)
      Types.MapType.ofOptional(key.id, value.id, typeOf(key), typeOf(value))
    case Kind.Uuid => Types.UUIDType.get()
    case _ => SparkSchemaUtil.convert(field.dataType)
  }
}
