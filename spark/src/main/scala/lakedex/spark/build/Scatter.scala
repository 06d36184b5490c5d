package lakedex.spark.build

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow

import lakedex.spark.core.{Field, Out, Worker}

/** The first step of an `Exchange`: a task has the core turn its entries into pieces. */
private[lakedex] final class Scatter(worker: Worker, layout: Array[Byte], partitions: Int, keys: Seq[Field])
    extends Serializable {

  /** @param entries whole files, each in the order of its rows */
  def piecesOf(entries: Iterator[InternalRow]): Iterator[(Int, Array[Byte])] = {
    val sink = worker.require("open_scatter")(_.bytes(layout).varint(partitions)).varint()
    val items = new Items(keys)
    var isOpen = true
    def send(isLast: Boolean) = {
      isOpen = !isLast
      worker.require("scatter_rows")(request => items.moveTo(request.varint(sink).flag(isLast)))
    }
    TaskContext.get().addTaskCompletionListener[Unit] { _ =>
      if (isOpen) worker.require("scatter_rows")(_.varint(sink).flag(true))
    }

    // A small file gives a few bytes for each partition, too few for a record of the shuffle.
    def someJoined(): Seq[(Int, Array[Byte])] = {
      val joined = Array.fill(partitions + 1)(new Out)
      while (isOpen && joined.iterator.map(_.size).sum < Scatter.JoinedBytes) {
        while (items.size < Scatter.BatchBytes && entries.hasNext) items.add(entries.next())
        val in = send(isLast = !entries.hasNext)
        while (in.position < in.array.length) {
          val (partition, size) = (in.int(), in.int())
          joined(partition).raw(in.array, in.skip(size), size)
        }
      }
      joined.indices.filter(joined(_).size > 0).map(partition => partition -> joined(partition).toArray)
    }
    Iterator.continually(()).takeWhile(_ => isOpen).flatMap(_ => someJoined())
  }
}

private[lakedex] object Scatter {
  private final val BatchBytes = 256 << 10
  private final val JoinedBytes = 8 << 20
}
