package lakedex.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, Max, Min}
import org.apache.spark.sql.catalyst.plans.logical._

/** Of the rows of `input`, the query needs only those with the lowest or the highest values: see src/planner/request.h.
  *
  * @param value in terms of the output of `input`
  */
private[lakedex] final case class Ends(input: LogicalPlan, value: Expression, lowest: Int, highest: Int,
    nullsComeFirst: Boolean)

private[lakedex] object Ends {

  /** For a top-N query, `min` or `max`. */
  def of(plan: LogicalPlan): Option[Ends] = plan match {
    case Limit(IntegerLiteral(count), rows) => ofFirst(count, rows)
    case GlobalLimit(IntegerLiteral(count), Offset(IntegerLiteral(offset), LocalLimit(IntegerLiteral(all), rows)))
        if all == count.toLong + offset => ofFirst(all, rows)
    case aggregate: Aggregate if aggregate.groupingExpressions.isEmpty =>
      val calls = aggregate.aggregateExpressions.flatMap(_.collect { case call: AggregateExpression => call })
      val functions = calls.filter(_.filter.isEmpty).map(_.aggregateFunction)
      val (least, most) = (functions.collect { case Min(of) => of }, functions.collect { case Max(of) => of })
      val values = least ++ most
      values.headOption.filter(value => values.count(_.semanticEquals(value)) == calls.size)
        .map(Ends(aggregate.child, _, least.size min 1, most.size min 1, nullsComeFirst = false))
    case _ => None
  }

  private def ofFirst(count: Int, rows: LogicalPlan): Option[Ends] = rows match {
    case Project(_, below) => ofFirst(count, below)
    case sort: Sort if sort.global && count > 0 =>
      sort.order.headOption.map { by =>
        val ascends = by.direction == Ascending
        Ends(sort.child, by.child, if (ascends) count else 0, if (ascends) 0 else count, by.nullOrdering == NullsFirst)
      }
    case _ => None
  }
}
