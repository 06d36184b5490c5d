package lakedex.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, Generate, LogicalPlan, Project}
import org.apache.spark.sql.types.{IntegerType, MapType, StructType}

/** The filters on what a generator such as explode gives. Spark cannot push them down to a scan, yet they tell which of
  * its rows matter.
  *
  * They are for `Conditions` only. In them a list's first element stands for any of its elements.
  */
private[lakedex] object LaterFilters {

  /** Those on the rows of the plan's child, given those on its own. */
  def below(plan: LogicalPlan, filters: Seq[Expression]): Seq[Expression] = plan match {
    case Filter(condition, _: Generate | Project(_, _: Generate)) => filters :+ condition
    case _: Filter => filters
    case Project(columns, _) => through(columns, filters)
    case generate: Generate if filters.nonEmpty =>
      replaced(filters, generate.generatorOutput.map(_.exprId).zip(standIns(generate.generator)).toMap)
    case _ => Nil
  }

  def through(projection: Seq[NamedExpression], filters: Seq[Expression]): Seq[Expression] =
    if (filters.isEmpty) Nil
    else replaced(filters, projection.collect { case alias: Alias => alias.exprId -> alias.child }.toMap)

  private def replaced(filters: Seq[Expression], values: Map[ExprId, Expression]): Seq[Expression] =
    filters.map(_.transformUp { case column: Attribute => values.getOrElse(column.exprId, column) })

  private def standIns(generator: Expression): Seq[Expression] = generator match {
    case explode: ExplodeBase =>
      val lists = explode.child.dataType match {
        case _: MapType => Seq(MapKeys(explode.child), MapValues(explode.child))
        case _ => Seq(explode.child)
      }
      val position = if (explode.position) Seq(AttributeReference("position", IntegerType)()) else Nil
      position ++ lists.map(anyOf)
    case Inline(list) =>
      anyOf(list).dataType.asInstanceOf[StructType].indices.map(GetStructField(anyOf(list), _))
    case tuple: JsonTuple => tuple.children.tail.map(_ => GetJsonObject(tuple.children.head, Literal("$.any")))
    case _ => Nil
  }

  private def anyOf(list: Expression): Expression = GetArrayItem(list, Literal(0))
}
