package lakedex.spark.plan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.types.{IntegerType, LongType, MapType, StringType}

import lakedex.spark.core.{Column, Out, Scalars}
import lakedex.spark.source.{Declined, Source}

/** A relation's column, or a struct field or map value in it, as a query takes it.
  *
  * @param names those of `root` and of the struct fields below it
  * @param key a Catalyst value, or null
  */
private[lakedex] final case class Part(value: Expression, root: Attribute, names: Seq[String], key: Any) {
  lazy val named: NamedExpression = value match {
    case column: Attribute => column
    case _ => Alias(value, names.mkString(".") + Option(key).fold("")(key => s"[$key]"))()
  }

  lazy val attribute: Attribute = named.toAttribute

  def isSameAs(other: Part): Boolean = root.exprId == other.root.exprId && names == other.names && key == other.key

  def isInside(other: Part): Boolean =
    root.exprId == other.root.exprId && other.key == null && names.startsWith(other.names) && !isSameAs(other)

  /** Declines unless the core means by `column` what Spark means by this. */
  def requireToBe(column: Column, spark: SparkSession, source: Source): Unit = {
    val (wanted, field) = (value.dataType, column.field)
    // Spark narrows the numbers in folders' names.
    def isNarrowed = wanted == IntegerType && field.dataType == LongType && source.partitionColumns.contains(root.name)
    if (spark.sessionState.conf.caseSensitiveAnalysis && column.names != names)
      throw new Declined(s"Spark tells '${named.name}' from the files' '${column.names.mkString(".")}'.")
    if (!field.isReadable || !(Internals.sameType(wanted, field.dataType) || isNarrowed))
      throw new Declined(s"Spark reads '${named.name}' as ${wanted.simpleString}, which the files do not hold.")
  }

  def write(out: Out): Out = Scalars.write(Scalars.of(key), out.list(names)(out.text))
}

/** Matches the expressions that are parts of `columns`. */
private[lakedex] final class PartOf(columns: Seq[Attribute]) {
  private lazy val byId = columns.map(column => column.exprId -> column).toMap

  def unapply(expression: Expression): Option[Part] = expression match {
    case reference: Attribute => byId.get(reference.exprId).map(column => Part(column, column, Seq(column.name), null))
    case field: GetStructField =>
      unapply(field.child).filter(_.key == null)
        .map(outer => outer.copy(value = field, names = outer.names :+ field.childSchema(field.ordinal).name))
    case entry: GetMapValue =>
      (entry.child.dataType, entry.key) match {
        case (MapType(StringType | IntegerType | LongType, _, _), Literal(key, _)) if key != null =>
          unapply(entry.child).filter(_.key == null).map(_.copy(value = entry, key = key))
        case _ => None
      }
    case _ => None
  }

  /** The largest ones. A subquery keeps its references as they are. */
  def in(expression: Expression): Seq[Part] = expression match {
    case subquery: SubqueryExpression => subquery.references.toSeq.flatMap(unapply)
    case _ => unapply(expression).fold(expression.children.flatMap(in))(Seq(_))
  }
}
