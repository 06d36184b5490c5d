package org.apache.spark.sql.execution.lakedexbridge

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.execution.RowToColumnConverter
import org.apache.spark.sql.execution.vectorized.{OnHeapColumnVector, WritableColumnVector}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/** Makes batches of rows, with a converter that is visible only in this package. It is not an API. */
final class Batcher(schema: StructType) extends Serializable {
  private final val BatchRows = 1024
  private val converter = new RowToColumnConverter(schema.asNullable)

  /** The rows may have more fields than the schema. */
  def batchesOf(rows: Iterator[InternalRow]): Iterator[ColumnarBatch] = {
    val project = UnsafeProjection.create(schema)
    Iterator.continually(()).takeWhile(_ => rows.hasNext).map { _ =>
      val vectors = OnHeapColumnVector.allocateColumns(BatchRows, schema.asNullable).toArray[WritableColumnVector]
      var count = 0
      while (count < BatchRows && rows.hasNext) {
        converter.convert(project(rows.next()), vectors)
        count += 1
      }
      new ColumnarBatch(vectors.toArray[ColumnVector], count)
    }
  }
}
