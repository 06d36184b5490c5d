package lakedex.spark.build

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan}
import org.apache.spark.sql.types.{DataType, LongType}

/** Orders rows along Hilbert's curve through the ranks of their keys, as src/index/runs/curve.cc does.
  *
  * @param samples for each key, some of its values in order
  */
private[lakedex] final case class PlaceOnCurve(children: Seq[Expression], samples: Seq[Array[Any]])
    extends Expression with CodegenFallback {
  private val bits = math.min(12, 63 / children.size)
  @transient private lazy val orders = children.map(key => TypeUtils.getInterpretedOrdering(key.dataType)).toArray

  override def dataType: DataType = LongType
  override def nullable: Boolean = false

  override def eval(row: InternalRow): Any = {
    val ranks = Array.tabulate(children.size)(key => rankOf(children(key).eval(row), key))
    for (bit <- bits - 1 until 0 by -1; key <- ranks.indices) {
      val lower = (1 << bit) - 1
      val isSet = -((ranks(key) >> bit) & 1)
      val swapped = (ranks(0) ^ ranks(key)) & lower & ~isSet
      ranks(0) ^= swapped | (lower & isSet)
      ranks(key) ^= swapped
    }
    var place = 0L
    for (bit <- bits - 1 to 0 by -1; rank <- ranks) place = (place << 1) | ((place ^ (rank >> bit)) & 1)
    place
  }

  private def rankOf(value: Any, key: Int): Int = {
    val sample = samples(key)
    var (low, high) = (if (value == null) sample.length else 0, sample.length)
    while (low < high) {
      val middle = (low + high) >>> 1
      if (orders(key).lt(sample(middle), value)) low = middle + 1 else high = middle
    }
    ((low.toLong << bits) / (sample.length + 1)).toInt
  }

  override protected def withNewChildrenInternal(keys: IndexedSeq[Expression]): Expression = copy(children = keys)
}

private[lakedex] object PlaceOnCurve {
  private final val SampledRows = 20000.0

  def sampled(entries: SparkPlan, keys: Seq[Attribute], rows: Long): PlaceOnCurve = {
    val sample = ProjectExec(keys, entries).execute()
      .sample(withReplacement = false, math.min(1, SampledRows / math.max(rows, 1)), seed = 0).map(_.copy()).collect()
    PlaceOnCurve(
      keys,
      keys.zipWithIndex.map { case (key, i) =>
        val values: Seq[Any] = sample.toVector.filterNot(_.isNullAt(i)).map(_.get(i, key.dataType))
        values.sorted(TypeUtils.getInterpretedOrdering(key.dataType)).toArray
      }
    )
  }
}
