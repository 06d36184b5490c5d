package lakedex.spark.core

import scala.util.Try

import org.apache.spark.sql.types._

import lakedex.spark.UnsupportedException

/** The numbers of the core's TypeKind. */
private[lakedex] object Kind {
  final val Bool = 0
  final val Int32 = 1
  final val Int64 = 2
  final val Float32 = 3
  final val Float64 = 4
  final val Decimal = 5
  final val Date = 6
  final val Timestamp = 8
  final val TimestampTz = 9
  final val Text = 11
  final val Uuid = 12
  final val Binary = 13
  final val Struct = 14
  final val List = 15
  final val Map = 16
  final val Variant = 18
  final val Other = 20
}

/** A column as the core knows it: see src/table/schema.h. */
private[lakedex] final case class Field(id: Int, name: String, kind: Int, precision: Int = 0, scale: Int = 0,
    sqlType: String = "", default: Any = null, mappedNames: Seq[String] = Nil, children: Seq[Field] = Nil) {

  def isUuid: Boolean = kind == Kind.Uuid
  def isNested: Boolean = kind >= Kind.Struct && kind <= Kind.Map
  def isScalar: Boolean = kind < Kind.Struct
  def exists(test: Field => Boolean): Boolean = test(this) || children.exists(_.exists(test))
  def primitiveCount: Int = if (isNested) children.map(_.primitiveCount).sum else 1
  def isReadable: Boolean = !exists(field => !field.isNested && field.scalarType.isEmpty)
  def valueOf(scalar: Any): Any = Scalars.toCatalyst(scalar, dataType, isUuid)

  @transient lazy val dataType: DataType = typeWith(field => StructField(field.name, field.dataType))

  /** Its type, with the struct fields that `member` makes of its children. */
  def typeWith(member: Field => StructField): DataType = kind match {
    case Kind.Struct => StructType(children.map(member))
    case Kind.List => ArrayType(member(children.head).dataType)
    case Kind.Map => MapType(member(children.head).dataType, member(children.last).dataType)
    case _ =>
      scalarType.getOrElse(
        throw new UnsupportedException(s"lakedex on Spark does not support the type of the column '$name'."))
  }

  private def scalarType: Option[DataType] =
    if (kind == Kind.Decimal) Some(DecimalType(precision, scale)) else Field.ScalarTypes.get((kind, sqlType))

  def write(out: Out): Out = {
    out.zigzag(id).text(name).byte(kind).varint(precision).varint(scale).text(sqlType)
    Scalars.write(default, out).list(mappedNames)(out.text).list(children)(_.write(out))
  }
}

private[lakedex] object Field {

  /** Spark 3 lacks it. */
  private val Variant: Option[DataType] = Try(DataType.fromJson("\"variant\"")).toOption
  private val Kinds = Map[DataType, (Int, String)](
    BooleanType -> ((Kind.Bool, "")),
    ByteType -> ((Kind.Int32, "TINYINT")),
    ShortType -> ((Kind.Int32, "SMALLINT")),
    IntegerType -> ((Kind.Int32, "")),
    LongType -> ((Kind.Int64, "")),
    FloatType -> ((Kind.Float32, "")),
    DoubleType -> ((Kind.Float64, "")),
    DateType -> ((Kind.Date, "")),
    TimestampNTZType -> ((Kind.Timestamp, "")),
    TimestampType -> ((Kind.TimestampTz, "")),
    StringType -> ((Kind.Text, "")),
    BinaryType -> ((Kind.Binary, ""))
  ) ++ Variant.toList.map(_ -> ((Kind.Variant, ""))).toMap
  private val ScalarTypes: Map[(Int, String), DataType] = Kinds.map(_.swap).updated((Kind.Uuid, ""), StringType)

  def isVariant(dataType: DataType): Boolean = Variant.contains(dataType)

  def read(in: In): Field = Field(in.zigzag().toInt, in.text(), in.byte(), in.int(), in.int(), in.text(),
    Scalars.read(in), in.list(in.text()), in.list(read(in)))

  /** A column of a plain file. The core derives its id from its name. */
  def named(name: String, dataType: DataType): Field = dataType match {
    case struct: StructType if struct.nonEmpty =>
      Field(0, name, Kind.Struct, children = struct.map(member => named(member.name, member.dataType)))
    case list: ArrayType => Field(0, name, Kind.List, children = Seq(named("element", list.elementType)))
    case map: MapType =>
      Field(0, name, Kind.Map, children = Seq(named("key", map.keyType), named("value", map.valueType)))
    case decimal: DecimalType => Field(0, name, Kind.Decimal, decimal.precision, decimal.scale)
    case _ =>
      val (kind, sqlType) = Kinds.getOrElse(dataType, (Kind.Other, dataType.sql))
      Field(0, name, kind, sqlType = sqlType)
  }
}
