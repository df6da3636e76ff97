package flinksql.restore;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.dataview.StateDataViewStore;
import org.apache.flink.table.runtime.dataview.StateListView;
import org.apache.flink.table.runtime.dataview.StateMapView;
import org.apache.flink.table.runtime.generated.AggsHandleFunctionBase;
import org.apache.flink.table.runtime.generated.GeneratedClass;
import org.apache.flink.table.runtime.generated.NamespaceAggsHandleFunctionBase;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.InstantiationUtil;

/** Opens an aggregate's generated code without state, to learn its views and initial values. */
final class AggregateProbe implements StateDataViewStore {
  static final class View implements Serializable {
    private static final long serialVersionUID = 1L;

    /** Null unless it is a map. */
    final TypeSerializer<?> key;

    final TypeSerializer<?> value;

    View(TypeSerializer<?> key, TypeSerializer<?> value) {
      this.key = key;
      this.value = value;
    }
  }

  /** By the name of their state. */
  final Map<String, View> views = new LinkedHashMap<>();

  final RowData initialAccumulators;
  private final RuntimeContext context;

  AggregateProbe(GeneratedClass<?> code, RuntimeContext context) {
    this.context = context;
    ClassLoader loader = context.getUserCodeClassLoader();
    try {
      // The original's functions are yet to be serialized into the job, so they must stay unopened.
      initialAccumulators = open(InstantiationUtil.clone(code, loader).newInstance(loader));
    } catch (Exception e) {
      throw ExceptionUtils.findThrowable(e, Misfit.class)
          .orElseGet(() -> new Misfit("its functions cannot be opened: " + e));
    }
  }

  private RowData open(Object handler) throws Exception {
    RowData initial;
    if (handler instanceof AggsHandleFunctionBase) {
      AggsHandleFunctionBase ofGroups = (AggsHandleFunctionBase) handler;
      ofGroups.open(this);
      initial = ofGroups.createAccumulators();
      ofGroups.close();
    } else {
      NamespaceAggsHandleFunctionBase<?> ofWindows = (NamespaceAggsHandleFunctionBase<?>) handler;
      ofWindows.open(this);
      initial = ofWindows.createAccumulators();
      ofWindows.close();
    }
    return initial;
  }

  @Override
  public <N, K, V> StateMapView<N, K, V> getStateMapView(
      String name, boolean hasNullKey, TypeSerializer<K> key, TypeSerializer<V> value) {
    views.put(name, new View(key, value));
    if (hasNullKey) {
      views.put(name + "_null_state", new View(null, value));
    }
    return null;
  }

  @Override
  public <N, E> StateListView<N, E> getStateListView(String name, TypeSerializer<E> element) {
    views.put(name, new View(null, element));
    return null;
  }

  @Override
  public RuntimeContext getRuntimeContext() {
    return context;
  }
}
