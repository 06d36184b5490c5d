package lakedex.spark.exec

import org.apache.spark.TaskContext
import org.apache.spark.sql.lakedexbridge.Internals

import lakedex.spark.core.{In, Worker}

/** Some rows of one data file.
  *
  * @param file its number in the plan
  * @param place tells the core where the file and its page map are
  * @param work about the bytes to go through
  */
private[lakedex] final case class Portion(file: Int, place: Array[Byte], positions: Array[Long], work: Long)

/** The rows of a plan that are fetched by page: see src/jni/fetch.cc.
  *
  * @param text for an explanation
  */
private[lakedex] final case class Fetching(text: String, columns: Array[Byte], isRemote: Boolean,
    portions: Seq[Portion]) {
  def rows: Long = portions.iterator.map(_.positions.length.toLong).sum
}

private[lakedex] object Fetching {
  def read(in: In): Fetching = Fetching(in.text(), in.bytes(), in.flag(),
    in.list(Portion(in.int(), in.bytes(), Array.fill(in.int())(in.varint()), in.varint())))
}

/** Makes excerpts in a task. */
private[lakedex] final class Excerpts(worker: Worker, columns: Array[Byte]) extends Serializable {

  /** Nothing for a portion that must be read from its file. */
  def of(portions: Seq[Portion], task: TaskContext): Seq[Option[Array[Byte]]] =
    worker.call("fetch") { out =>
      out.bytes(columns).list(portions)(portion => out.bytes(portion.place).list(portion.positions)(out.varint))
    }.fold(portions.map(_ => Option.empty[Array[Byte]])) { in =>
      val excerpts = portions.map(_ => in.optional(in.bytes()))
      Internals.countInput(task, in.varint())
      excerpts
    }
}
